// What ArrayFire's calls share on one back end: a stream, and the memory that storage.h hands out.
//
// This is part of libbelay, so that a process may load several of the libaf libraries. The runtime
// has one back end at a time, so one lock covers every session; hold it for all else that is here.
#ifndef BELAY_API_ARRAYFIRE_SESSION_H
#define BELAY_API_ARRAYFIRE_SESSION_H

#include "engine/plan/plan.h"
#include "runtime/runtime.h"

typedef struct bl_af_session bl_af_session;

BL_SHARED void bl_af_lock(void);
BL_SHARED void bl_af_unlock(void);

// Makes `backend` the runtime's, and finds its session. Sessions are never freed, but finalising
// the runtime ends them and takes their memory; the back end then gets a new one.
BL_SHARED bl_status bl_af_session_enter(bl_backend backend, bl_af_session **out_session);

BL_SHARED bl_backend bl_af_session_backend(const bl_af_session *session);
BL_SHARED const bl_backend_info *bl_af_session_info(const bl_af_session *session);
BL_SHARED bool bl_af_session_is_checked(const bl_af_session *session);

// The next two need the session that was entered last.

// Takes over the caller's reference to `plan`, even on failure.
BL_SHARED bl_status bl_af_session_launch(bl_af_session *session, bl_plan *plan);

// Waits for the launches so far, and reports the first fault among them.
BL_SHARED bl_status bl_af_session_wait(bl_af_session *session);

#endif
