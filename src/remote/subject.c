#include "remote/subject.h"

#include <inttypes.h>
#include <noh/remote.h>
#include <stdio.h>

static const char digits[] = "0123456789abcdef";

/* Not isalnum, which follows the locale. */
static bool is_of_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-';
}

static bool is_visible(char c) { return c > ' ' && c < 0x7f && c != '*' && c != '>'; }

static bool is_dotted(struct text text, bool (*allows)(char)) {
  char before = '.';
  for (size_t i = 0; i < text.size; before = text.data[i++])
    if (text.data[i] == '.' ? before == '.' : !allows(text.data[i]))
      return false;
  return before != '.';
}

static char *put_lowered(char *end, struct text text) {
  for (size_t i = 0; i < text.size; i++)
    *end++ =
        (char)(text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] | 0x20 : text.data[i]);
  *end = '\0';
  return end;
}

const char *noh__subject_of_name(const char *name, char subject[SUBJECT_SIZE]) {
  struct text text = noh__trimmed(text_of(name ? name : ""));
  subject[0] = '\0';
  if (text.size > NOH_MAX_REMOTE_NAME)
    return "a name takes at most " NOH_TEXT_(NOH_MAX_REMOTE_NAME) " characters";
  if (!is_dotted(text, is_of_word))
    return "a name is words of letters, digits, '_' and '-', with a dot between any two";
  put_lowered(stpcpy(subject, NAME_PREFIX), text);
  return NULL;
}

const char *noh__subject_of_inbox(const char *group, char inbox[INBOX_SIZE]) {
  struct text text = noh__trimmed(text_of(group ? group : ""));
  if (text.size > LONGEST_GROUP || (text.size > 0 && !is_dotted(text, is_of_word)))
    return "a `group` is at most 64 letters, digits, '_' and '-', in words with a dot between any "
           "two";
  char *end = put_lowered(stpcpy(inbox, NODE_PREFIX), text);
  (void)snprintf(end, 19, "%s%016" PRIx64 ".", text.size > 0 ? "." : "", noh__remote_random());
  return NULL;
}

static bool begins_with(struct text text, const char *prefix) {
  return text.size > strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

bool noh__subject_is_handle(struct text subject) {
  return subject.size < SUBJECT_SIZE && is_dotted(subject, is_of_word) &&
         (begins_with(subject, NAME_PREFIX) || begins_with(subject, NODE_PREFIX));
}

bool noh__subject_takes_replies(struct text subject) {
  return subject.size < SUBJECT_SIZE && is_dotted(subject, is_visible);
}

struct text noh__subject_of_slot(struct text inbox, enum slot slot, uint64_t number,
                                 char subject[SUBJECT_SIZE]) {
  char *end = (char *)memcpy(subject, inbox.data, inbox.size) + inbox.size;
  *end++ = (char)slot;
  int shift = 0;
  while (shift < 60 && number >> (shift + 4) != 0)
    shift += 4;
  for (; shift >= 0; shift -= 4)
    *end++ = digits[number >> shift & 15];
  *end = '\0';
  return (struct text){subject, (size_t)(end - subject)};
}

void noh__subject_count_tells(char *end, size_t tells) {
  end[-2] = digits[tells / 16];
  end[-1] = digits[tells % 16];
}

bool noh__subject_read_slot(const char *word, enum slot *slot, uint64_t *number) {
  size_t size = strlen(word);
  if (size < 2 || size > 17 || strspn(word + 1, digits) != size - 1)
    return false;
  *slot = (enum slot)word[0];
  *number = 0;
  while (*++word)
    *number = *number << 4 | (uint64_t)(*word <= '9' ? *word - '0' : *word - 'a' + 10);
  return true;
}
