#include "device/observer.h"

bl_observer *_Atomic bl_observers;

void bl_observer_add(bl_observer *observer) {
  observer->next = bl_observers;
  bl_observers = observer;
}

bool bl_observers_want_times(void) {
  const bl_observer *observer = bl_observers;
  while (observer && !observer->ran) observer = observer->next;
  return observer != NULL;
}

void bl_observe_request(bl_task *task, int device) {
  task->site = bl_site_here();
  BL_EMIT(requested, task, device);
}
