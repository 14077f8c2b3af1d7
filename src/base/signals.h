// For a handler that Belay has installed over the program's.
#ifndef BELAY_BASE_SIGNALS_H
#define BELAY_BASE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

static inline void *bl_signal_instruction(const ucontext_t *context) {
#if defined(__x86_64__)
  return (void *)context->uc_mcontext.gregs[REG_RIP];
#else
  return (void *)context->uc_mcontext.pc;
#endif
}

// Does with a signal what would have happened under the `displaced` action.
static inline void bl_signal_pass_on(const struct sigaction *displaced, int number, siginfo_t *info,
                                     void *context) {
  const bool is_handled = displaced->sa_handler != SIG_DFL && displaced->sa_handler != SIG_IGN;
  if (!is_handled || displaced->sa_flags & SA_RESETHAND) {
    // An instruction faults again when it is retried, but any other signal has to be raised.
    sigaction(number, displaced, NULL);
    if (info->si_code <= 0 || number == SIGTRAP) (void)raise(number);
  } else if (displaced->sa_flags & SA_SIGINFO) {
    displaced->sa_sigaction(number, info, context);
  } else {
    displaced->sa_handler(number);
  }
}

#endif
