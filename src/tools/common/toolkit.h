// The toolkit that belongs to this copy of `belay`, and the variables that lead programs to it.
#ifndef BELAY_TOOLS_COMMON_TOOLKIT_H
#define BELAY_TOOLS_COMMON_TOOLKIT_H

// The toolkit root's absolute path, found from the executable's own. Never freed.
const char *bl_toolkit_root(void);

// Calls `set` with each variable of Belay's environment and the value that it should have.
// Search paths keep their other elements, and name the toolkit first and only once.
void bl_toolkit_environment(void (*set)(const char *variable, const char *value));

#endif
