#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[BL_MESSAGE_SIZE];

void bl_error_set(const char *format, ...) {
  char text[BL_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, strlen(text) + 1);
}

void bl_error_prefix(const char *context) { bl_error_set("%s: %s", context, message); }

const char *bl_error_message(void) { return message; }

void bl_error_clear(void) { message[0] = '\0'; }
