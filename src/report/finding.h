// What a check tells the user, in one form for every interface. A finding is printed when it is
// first reported, unless it is suppressed; repeats are only counted.
// Any thread may call any function, with any other lock held.
#ifndef BELAY_REPORT_FINDING_H
#define BELAY_REPORT_FINDING_H

#include <linux/limits.h>
#include <stdint.h>

#include "base/status.h"
#include "report/site.h"

typedef enum { BL_FINDING_ERROR, BL_FINDING_WARNING } bl_finding_level;

// Their names are stored in reports and suppression files, so none may be renamed or removed.
typedef enum {
  BL_FINDING_OUT_OF_BOUNDS,
  BL_FINDING_USE_AFTER_FREE,
  BL_FINDING_BAD_HANDLE,
  BL_FINDING_MISSING_SYNC,
  BL_FINDING_LEAK,
  BL_FINDING_RACE,
  BL_FINDING_DEADLOCK,
  BL_FINDING_MISALIGNED,
  BL_FINDING_UNMAPPED,
  BL_FINDING_SCALAR_INPUT,
  BL_FINDING_UNINITIALISED,
  BL_FINDING_STALE,
  BL_FINDING_TRAP,
  BL_FINDING_UNPORTABLE,
  BL_FINDING_MISMATCH,
  BL_FINDING_NOT_FINITE,
} bl_finding_kind;
enum { BL_FINDING_KIND_COUNT = BL_FINDING_NOT_FINITE + 1, BL_FINDING_PLACES = 6 };

// Printed as "`label` at FILE:LINE", or not at all without a site.
typedef struct {
  const char *label;
  const bl_site *site;
} bl_place;

// The strings are copied. One finding repeats another if they have the same level, kind, operation
// and subject, and their first places print alike.
typedef struct {
  bl_finding_level level;
  bl_finding_kind kind;
  const char *operation;  // NULL for the function that the program called at the first place
  const char *subject;    // never printed; may be NULL
  bl_place places[BL_FINDING_PLACES];
  const char *help;  // may be NULL
  uint64_t count;    // how many times it happened; 0 means 1
} bl_finding;

// Any file may be NULL. Call once, with no lock held; until then findings are dropped.
BL_SHARED bl_status bl_findings_start(const char *suppressions, const char *report,
                                      const char *sarif);

// Tells `belay run` that the process has used a device, and so has had something to check.
BL_SHARED void bl_findings_note_use(void);

BL_SHARED void bl_finding_report(const bl_finding *finding, const char *format, ...) BL_PRINTF(2);

// Lets a finding of another process name `site`, which may be NULL. It is as slow as a new finding.
BL_SHARED void bl_finding_lines_of(const bl_site *site, bl_site_lines *out_lines);

typedef struct {
  char file[PATH_MAX];
  int line, column;  // a column of 0 is unknown
} bl_source_position;

// The innermost position of `site`, which may be NULL. False if it has none.
BL_SHARED bool bl_finding_position_of(const bl_site *site, bl_source_position *out_position);

// Returns `memory`, which a check has tried to allocate. NULL ends all checking with an error,
// since a check that has forgotten something would miss mistakes and invent others. Takes no lock.
BL_SHARED void *bl_findings_need(void *memory);

// As ThreadSanitizer's, and unlike any that a program is likely to use.
enum { BL_EXIT_FINDINGS = 66 };

// Completes the report and prints a summary, unless `belay run` will or it is empty. Returns
// whether an error is to change the process's status of 0. The child of a fork starts with no
// findings.
BL_SHARED bool bl_findings_finish(void);

const char *bl_finding_kind_name(bl_finding_kind kind);

// -1 if no kind has that name.
int bl_finding_kind_named(const char *name);

#endif
