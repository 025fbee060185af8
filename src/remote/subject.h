/* The subjects of docs/wire.md. Nothing reaches NATS as a subject unless it has passed a check
 * here, so no text can smuggle in a wildcard or a protocol line. */
#ifndef NOH_REMOTE_SUBJECT_H
#define NOH_REMOTE_SUBJECT_H

#include "remote/bytes.h"

#define NAME_PREFIX "noh.name."
#define NODE_PREFIX "noh.node."

/* With a final zero. The second also has room for a last word. */
enum { SUBJECT_SIZE = 256, INBOX_SIZE = 112, LONGEST_GROUP = 64 };

/* What the last word of a node's own subject begins with. A number follows. */
enum slot { SLOT_ANSWER = 'a', SLOT_HANDLE = 'h', SLOT_PROBE = 'p', SLOT_RECEIPT = 't' };

/* The subject of what a user calls `name`. Returns why there is none, or NULL. */
const char *noh__subject_of_name(const char *name, char subject[SUBJECT_SIZE]);

/* The same for what a new node's own subjects begin with. `group` may be NULL. */
const char *noh__subject_of_inbox(const char *group, char inbox[INBOX_SIZE]);

/* Whether a handle from the network may lead there. */
bool noh__subject_is_handle(struct text subject);

bool noh__subject_takes_replies(struct text subject);

/* `inbox` ends in a dot. The result lies in `subject`, with a zero after it. */
struct text noh__subject_of_slot(struct text inbox, enum slot slot, uint64_t number,
                                 char subject[SUBJECT_SIZE]);

/* A SLOT_RECEIPT's number is its peer's, and in the lowest byte how many tells the message has. The
 * server's "no responders" says nothing else of them. This sets that byte, before the zero at
 * `end`. */
enum { RECEIPT_SHIFT = 8 };
void noh__subject_count_tells(char *end, size_t tells);

/* Reads the last word of such a subject. */
bool noh__subject_read_slot(const char *word, enum slot *slot, uint64_t *number);

#endif
