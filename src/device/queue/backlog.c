#include "device/queue/backlog.h"

#include "device/lock.h"
#include "device/queue/queue_state.h"
#include "device/queue/stream_state.h"

// Heavy tasks come in batches of this many bytes, and at most two batches are unfinished.
enum { BATCH_BYTES = 32 << 20 };

// A wait or a callback may need something that the submitter has yet to do. After this long without
// progress, the queue grows instead.
enum { PATIENCE_MS = 5000 };

// Returns the ticket to wait for, or 0.
static uint64_t add_to_batch(bl_queue *queue, size_t bytes) {
  uint64_t awaited = 0;
  bl_lock(&bl_queues_lock);
  if (queue->batch_bytes + bytes > BATCH_BYTES) {
    if (bl_queue_completed(queue) >= queue->stuck_ticket && queue->batch_start <= queue->admitted) {
      awaited = queue->batch_start;
    }
    queue->batch_start = queue->submitted;
    queue->batch_bytes = 0;
  }
  queue->batch_bytes += bytes;
  bl_unlock(&bl_queues_lock);
  return awaited;
}

static bool note_if_stuck(bl_queue *queue, uint64_t completed_before) {
  bl_lock(&bl_queues_lock);
  const bool is_stuck = queue->blocking && bl_queue_completed(queue) == completed_before;
  if (is_stuck) queue->stuck_ticket = completed_before + 1;
  bl_unlock(&bl_queues_lock);
  return is_stuck;
}

void bl_stream_wait_for_space(bl_stream *stream, size_t bytes) {
  if (bl_stream_is_capturing(stream)) return;
  bl_queue *queue = stream->queue;
  const bl_mark mark = {queue, add_to_batch(queue, bytes)};
  for (;;) {
    const uint64_t completed = bl_queue_completed(queue);
    const bl_status status = bl_mark_wait(mark, bl_deadline_after(PATIENCE_MS));
    if (status == BL_OK) return;
    bl_error_clear();
    if (status != BL_TIMEOUT || note_if_stuck(queue, completed)) return;
  }
}
