// A session's members, for session.c and storage.c alone.
#ifndef BELAY_API_ARRAYFIRE_SESSION_STATE_H
#define BELAY_API_ARRAYFIRE_SESSION_STATE_H

#include "api/arrayfire/storage.h"
#include "base/handle.h"
#include "device/queue/stream.h"

// Allocation is slow on a GPU, so released memory is kept.
enum { BL_AF_MOST_SPARES = 64 };

typedef struct {
  char *address;
  size_t size;
  uint64_t launches;  // how many of the session's launches might touch it
} bl_af_spare;

struct bl_af_session {
  bl_backend backend;
  bl_backend_info info;
  bool is_checked;
  void *stream;  // a handle, so that the runtime's end shows
  uint64_t launches, finished;
  bl_af_session *previous;  // the ended session of this back end, which arrays may still name

  bl_af_memory_use use;
  bl_af_spare spares[BL_AF_MOST_SPARES];  // oldest first
  size_t spare_limit;
  void *locked;  // a tree of storages, for tsearch
  uint64_t censuses;

  TAILQ_HEAD(, bl_af_storage) pending;
  int64_t pending_count, unsearched;  // a search for hoarders moves each to the tail
  size_t least_bytes;                 // in use since the last search
};

// The latest session of each back end, or NULL.
extern bl_af_session *bl_af_sessions[BL_BACKEND_COUNT];

// NULL once the session has ended. bl_stream_acquire would need a context on every thread.
static inline bl_stream *bl_af_stream_of(const bl_af_session *session) {
  return session ? (bl_stream *)bl_handle_peek(BL_HANDLE_STREAM, session->stream) : NULL;
}

#endif
