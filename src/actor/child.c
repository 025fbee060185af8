/* A slot that stands for the ownership of a child. It holds a handle. */
#include "actor/exclusion.h"
#include "actor/tree.h"

#include "base/hooks.h"

static noh_actor *running_actor(void) { return noh__thread.step ? noh__thread.step->actor : NULL; }

void noh_child_adopt(void *slot, noh_actor *child) {
  struct tree_node *node = child ? tree_node_of(child) : NULL;
  noh_actor *owner = node ? noh__tree_owner(node) : NULL;
  if (!node || !node->owned || (owner && owner != running_actor()))
    noh_panic("only its owner can adopt a child: spawn it with `.owner = self`");
  if (owner && node->in_slot)
    noh_panic("a child has one slot: use NOH_MOVE");
  if (owner)
    node->in_slot = true;
  noh__actor_retain(child);
  noh_adopt(NOH_KIND_CHILD, NULL, slot, &child);
}

/* Another than the owner lets go only of a slot in a global, or one that an init has given back. */
void noh__child_release(noh_actor *child) {
  noh_actor *owner = noh__tree_owner(tree_node_of(child));
  if (owner && owner == running_actor())
    noh__demise_doom(tree_node_of(child), NOH_CAUSE_OWNER, NULL);
  else if (owner)
    noh__signal(child, SIGNAL_KILL);
  noh__actor_release(child);
}

static bool is_on_this_thread(const noh_actor *actor) {
  for (const struct step *step = noh__thread.step; step; step = step->outer)
    if (step->actor == actor)
      return true;
  return false;
}

void noh__child_moved(noh_actor *child) {
  struct tree_node *node = tree_node_of(child);
  noh_actor *owner = noh__tree_owner(node);
  noh_actor *next = running_actor();
  if (!owner || owner == next)
    return;
  if (!is_on_this_thread(owner) || !next || !actor_alive(next) || next->runtime != child->runtime)
    noh_panic("a child moves only inside its owner, or into an actor that its owner spawns in the "
              "same runtime");
  if (latch_above(child) || node->policy == NOH_RESTART_ALL)
    noh_panic("a child that is exclusive, or restarts with its siblings, cannot change its owner");
  noh__tree_hand_over(node, next);
}
