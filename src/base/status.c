#include <noh/base.h>

const char *noh_status_name(noh_status status) {
  switch (status) {
  case NOH_OK:
    return "ok";
  case NOH_PENDING:
    return "pending";
  case NOH_TIMED_OUT:
    return "timed out";
  case NOH_CANCELLED:
    return "cancelled";
  case NOH_STOPPED:
    return "the actor has stopped";
  case NOH_FAILED:
    return "the actor has failed";
  case NOH_UNANSWERED:
    return "the request was dropped unanswered";
  case NOH_EMPTY:
    return "nothing to wait for";
  case NOH_DEADLOCK:
    return "deadlock";
  case NOH_INVALID:
    return "invalid option";
  case NOH_NO_RESOURCES:
    return "out of resources";
  case NOH_CLOSED:
    return "closed";
  case NOH_FULL:
    return "the mailbox is full";
  case NOH_BUSY:
    return "busy";
  case NOH_IO_ERROR:
    return "input or output failed";
  case NOH_NOT_DELIVERED:
    return "not delivered";
  case NOH_OUTCOME_UNKNOWN:
    return "outcome unknown";
  }
  return "unknown status";
}
