#include "tools/belay/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/spin.h"
#include "report/journal.h"
#include "report/journal_reader.h"
#include "report/report_files.h"
#include "tools/belay/helpers.h"
#include "tools/belay/supervisor.h"
#include "tools/common/printable.h"
#include "tools/common/process.h"
#include "tools/common/temporary.h"

enum { POLL_MS = 100, SURVIVOR_POLL_MS = 20, SAVING_SHARE = 10 };

// How long a survivor may take to reach a device: while it sleeps, and while it computes. A daemon
// that the command has started, such as a compiler's cache, must not hold the verdict up for good.
static const int64_t SLEEPING_NS = 4000000000, BUSY_NS = 60000000000, QUIET_NS = 1000000000;

typedef struct {
  char *folder, *intact_path;
  bl_helper cleaner;  // not started if an enclosing run owns the folder
  bool owns_console;  // if not, an enclosing run sums up on the same standard error
  FILE *journal;
  bl_journal_reader reader;
  bl_report_files files;
  bl_process_record command;
  off_t saved_size;
  int64_t next_save_ns;
} verdict;

// Belay's own descriptors must not take the place of a standard one that the caller has closed.
static void reserve_standard_descriptors(void) {
  int descriptor = 0;
  do {
    descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
  } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  if (descriptor >= 0) close(descriptor);
}

static FILE *open_in(const char *folder, const char *name, const char *mode) {
  char *path = bl_cli_format("%s/%s", folder, name);
  FILE *file = fopen(path, mode);
  free(path);
  return file;
}

// A descendant may run as another user, so everyone may write there. Only descendants know the
// name, which lies in a folder that others cannot list.
static void create_folder(verdict *self) {
  char *outer = bl_temporary_folder_create("belay-run", BL_EXIT_USAGE);
  self->cleaner = bl_cleaner_start(outer);
  uint64_t secret[2] = {0};
  bool is_made = getentropy(secret, sizeof secret) == 0;
  self->folder = bl_cli_format("%s/%016" PRIx64 "%016" PRIx64, outer, secret[0], secret[1]);
  const mode_t mask = umask(0);
  is_made = is_made && chmod(outer, 0711) == 0 && mkdir(self->folder, 0777) == 0;
  static const char *const NAMES[] = {BL_JOURNAL_INTACT, BL_JOURNAL_EPOCH, BL_JOURNAL_FILE};
  for (int i = 0; is_made && i < BL_COUNT(NAMES); i++) {
    if (self->journal) fclose(self->journal);
    self->journal = open_in(self->folder, NAMES[i], "w+e");
    is_made = self->journal != NULL;
  }
  if (!is_made) bl_cli_fail(BL_EXIT_USAGE, "cannot write in %s: %s", outer, strerror(errno));
  umask(mask);
  free(outer);
  bl_cli_setenv(BL_JOURNAL_FOLDER, self->folder);
  unsetenv(BL_JOURNAL_SCOPE);
  unsetenv(BL_JOURNAL_CONSOLE);
}

static void open_journal(verdict *self) {
  const char *enclosing = bl_setting_value(BL_JOURNAL_FOLDER);
  self->journal = enclosing ? open_in(enclosing, BL_JOURNAL_FILE, "re") : NULL;
  if (self->journal) {
    self->folder = bl_cli_format("%s", enclosing);
    (void)fseeko(self->journal, 0, SEEK_END);
  } else {
    create_folder(self);
  }
  self->intact_path = bl_cli_format("%s/" BL_JOURNAL_INTACT, self->folder);

  char *word = bl_cli_format("%x.%" PRIx64, (unsigned)getpid(), (uint64_t)bl_monotonic_ns());
  const char *outer_scope = bl_setting_value(BL_JOURNAL_SCOPE);
  self->reader.scope = bl_cli_format("%s%s,", outer_scope ? outer_scope : "", word);
  bl_cli_setenv(BL_JOURNAL_SCOPE, self->reader.scope);
  bl_journal_attach();
  self->owns_console = !bl_journal_has_console();
  char *console = bl_cli_format("%s%s", bl_journal_name_console().text, word);
  if (self->owns_console) bl_cli_setenv(BL_JOURNAL_CONSOLE, console);
  bl_journal_attach();
  free(console);
  free(word);
}

// The file that `variable` names, which the processes then no longer write. A name with "%p" stays
// theirs, and gives NULL. The caller frees it.
static char *take_over(const char *variable) {
  const char *value = bl_setting_value(variable);
  if (!value || strstr(basename(value), "%p")) return NULL;
  char *path = bl_cli_format("%s", value);
  unsetenv(variable);
  return path;
}

static void save(verdict *self, bool is_last) {
  const bl_report report = {.process = self->command,
                            .first = self->reader.first,
                            .is_merged = true,
                            .processes = self->reader.processes,
                            .process_count = self->reader.process_count};
  if (!bl_report_files_save(&self->files, &report, is_last)) bl_cli_allocated(NULL);
}

static void open_files(verdict *self) {
  char *json = take_over("BELAY_REPORT"), *sarif = take_over("BELAY_SARIF");
  if (bl_report_files_init(&self->files, json, sarif) != BL_OK) bl_cli_allocated(NULL);
  bl_cli_setenv("BELAY_CHECK", "1");
  save(self, false);
  free(sarif);
  free(json);
}

// The files follow the journal, so that they hold the findings so far if `belay` is killed.
static void catch_up(verdict *self) {
  if (!bl_journal_read(&self->reader, self->journal)) bl_cli_allocated(NULL);
  const int64_t start_ns = bl_monotonic_ns();
  if (ftello(self->journal) == self->saved_size || start_ns < self->next_save_ns) return;
  save(self, false);
  self->saved_size = ftello(self->journal);
  self->next_save_ns = start_ns + SAVING_SHARE * (bl_monotonic_ns() - start_ns);
}

static const bl_process_state *find_checked(const verdict *self, const bl_process_list *survivors) {
  for (size_t i = 0; i < self->reader.process_count; i++) {
    const bl_process_record *process = &self->reader.processes[i];
    for (size_t each = 0; !process->complete && each < survivors->count; each++) {
      if (survivors->members[each].pid == process->pid) return &survivors->members[each];
    }
  }
  return NULL;
}

static bool is_any_busy(const bl_process_list *survivors) {
  for (size_t i = 0; i < survivors->count; i++) {
    if (survivors->members[i].state == 'R' || survivors->members[i].state == 'D') return true;
  }
  return false;
}

static void mention(const bl_process_state *survivor, const char *consequence) {
  char *name = bl_printable(survivor->name);
  fprintf(stderr, "belay: note: process %d (%s) outlives the command; %s\n", (int)survivor->pid,
          name, consequence);
  free(name);
}

// A survivor that uses a device is waited for to its end, unless the command has failed anyway.
static void await_survivors(verdict *self, bool has_failed) {
  const int64_t start_ns = bl_monotonic_ns();
  int64_t checked_ns = start_ns, busy_ns = start_ns;
  bool has_spoken = false;
  for (bool waits = true; waits && !bl_supervisor_interruption();) {
    const bl_process_list survivors = bl_supervisor_survivors();
    catch_up(self);
    const int64_t now_ns = bl_monotonic_ns();
    const bl_process_state *checked = has_failed ? NULL : find_checked(self, &survivors);
    if (checked) checked_ns = now_ns;
    if (checked || (!has_failed && is_any_busy(&survivors))) busy_ns = now_ns;
    if (checked && !has_spoken && now_ns - start_ns > QUIET_NS) {
      mention(checked, "waiting for its checks");
      has_spoken = true;
    }
    waits = survivors.count > 0 && now_ns - busy_ns < SLEEPING_NS && now_ns - checked_ns < BUSY_NS;
    if (!waits && survivors.count > 0)
      mention(survivors.members, "the verdict does not wait for it");
    free(survivors.members);
    int status = 0;
    if (waits) (void)bl_supervisor_wait(SURVIVOR_POLL_MS, &status);
  }
}

static bool has_error_in_descendant(const verdict *self) {
  for (const bl_finding_record *record = self->reader.first; record; record = record->next) {
    if (record->suppressed || record->level != BL_FINDING_ERROR) continue;
    for (size_t i = 0; i < record->pid_count; i++) {
      if (record->pids[i] != self->command.pid) return true;
    }
  }
  return false;
}

// A launcher such as make fails with a status of its own because a process below it has had an
// error. A program's status after its own error may tell more, and so stands.
static int status_after_error(const verdict *self, int status) {
  const int found = W_EXITCODE(BL_EXIT_FINDINGS, 0);
  if (status == 0 || status == found) return found;
  if (!WIFEXITED(status) || bl_supervisor_interruption() || !has_error_in_descendant(self)) {
    return status;
  }
  if (self->owns_console) {
    fprintf(stderr, "belay: note: the command's own exit status was %d\n", WEXITSTATUS(status));
  }
  return found;
}

// Returns the wait status of the whole run.
static int sum_up(verdict *self, int status) {
  if (!bl_journal_read(&self->reader, self->journal)) bl_cli_allocated(NULL);
  const bool is_intact = access(self->intact_path, F_OK) == 0;
  self->command.complete = is_intact && WIFEXITED(status);
  for (size_t i = 0; i < self->reader.process_count; i++) {
    self->command.complete &= self->reader.processes[i].complete;
  }
  // Standard error may be a pipe that nobody reads, so the files come first.
  save(self, true);

  for (const bl_finding_record *record = self->reader.first; record; record = record->next) {
    if (!record->suppressed && bl_journal_claim(record)) bl_finding_print(stderr, record);
  }
  const bool has_run = !WIFEXITED(status) || (WEXITSTATUS(status) != BL_EXIT_NOT_FOUND &&
                                              WEXITSTATUS(status) != BL_EXIT_CANNOT_EXECUTE);
  const bool has_failed = !is_intact || bl_finding_count(self->reader.first).errors > 0;
  const int final_status = has_failed ? status_after_error(self, status) : status;
  if (self->owns_console) bl_finding_print_summary(stderr, self->reader.first);
  if (!is_intact) {
    fputs(
        "belay: error: findings may be missing: a process ran out of memory or could not write in "
        "TMPDIR, or Belay's folder there was removed\n",
        stderr);
  } else if (self->owns_console && has_run && !self->reader.used_device) {
    fputs("belay: note: nothing was checked, because no process used a device\n", stderr);
  }
  return final_status;
}

void bl_verdict_run(char *const *command) {
  static verdict self;
  reserve_standard_descriptors();
  open_journal(&self);
  self.command = (bl_process_record){.program = command[0], .pid = getpid()};
  open_files(&self);
  self.command.pid = bl_supervisor_start(command);

  int status = 0;
  while (!bl_supervisor_wait(POLL_MS, &status)) catch_up(&self);
  if (WIFEXITED(status) && !bl_supervisor_interruption()) {
    await_survivors(&self, status != 0);
    const int interruption = bl_supervisor_interruption();
    if (interruption && status == 0) status = W_EXITCODE(0, interruption);
  }
  status = sum_up(&self, status);
  bl_helper_stop(self.cleaner);
  bl_supervisor_exit(status);
}
