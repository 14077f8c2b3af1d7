#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[BL_MESSAGE_SIZE];
static _Thread_local bl_error_detail detail;

bl_error_detail *bl_error_details(void) { return &detail; }

void bl_error_set(const char *format, ...) {
  char text[BL_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, strlen(text) + 1);
  detail = (bl_error_detail){0};
}

void bl_error_prefix(const char *context) {
  const bl_error_detail kept = detail;
  bl_error_set("%s: %s", context, message);
  detail = kept;
}

const char *bl_error_message(void) { return message; }

void bl_error_clear(void) {
  message[0] = '\0';
  detail = (bl_error_detail){0};
}
