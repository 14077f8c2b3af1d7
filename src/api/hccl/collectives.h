// The collectives that operators use.
#ifndef BELAY_API_HCCL_COLLECTIVES_H
#define BELAY_API_HCCL_COLLECTIVES_H

#include "engine/run/comm_rank.h"

// What a communicator's bl_comm_rank has as its `queue`.
bl_status bl_communicator_exchange(bl_comm_rank *rank, const bl_comm_exchange *exchange,
                                   bl_stream *stream);

#endif
