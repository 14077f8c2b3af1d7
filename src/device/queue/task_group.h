// A task group is a run of a graph's tasks that the program can replace after the capture. A
// replay takes the tasks that the group has when the replay's step is admitted (see admission.h).
// Any thread may call any function, with no lock held, but only one at a time for each stream.
#ifndef BELAY_DEVICE_QUEUE_TASK_GROUP_H
#define BELAY_DEVICE_QUEUE_TASK_GROUP_H

#include "device/queue/stream.h"

// The handle lasts as long as the graph.
BL_SHARED bl_status bl_task_group_begin(bl_stream *stream);
BL_SHARED bl_status bl_task_group_end(bl_stream *stream, void **out_handle);

// Between these two the stream's tasks go to the group instead of running. If the end fails, the
// group is as it was.
BL_SHARED bl_status bl_task_update_begin(bl_stream *stream, const void *handle);
BL_SHARED bl_status bl_task_update_end(bl_stream *stream);

// For a stream with an open group or update. Takes the task, even on failure.
bl_status bl_task_group_submit(bl_stream *stream, bl_task *task);

// Fails if the stream has an open group or update.
bl_status bl_task_group_check_none(const bl_stream *stream);

// Drops the stream's open group or update, if it has one.
void bl_task_group_abandon(bl_stream *stream);

#endif
