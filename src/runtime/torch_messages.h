// When torch_npu cannot find an operator or a function, it blames the toolkit's release or its
// installation. This puts the real cause in front of its message.
#ifndef BELAY_RUNTIME_TORCH_MESSAGES_H
#define BELAY_RUNTIME_TORCH_MESSAGES_H

// Does nothing unless torch_npu is loaded. It asks the loader, so no lock may be held.
void bl_torch_messages_amend(void);

#endif
