# Steps that a fault can remove. `cmake -DSOURCE=FILE -DCOPY=FILE -P cuts.cmake` copies one of the
# library's files, with a test before each such step. Only the program `models-cut` has the copies.
#
# cut(NAME FILE BEFORE AFTER TEST) puts TEST between two adjacent texts. In it, CUT says whether the
# fault NAME is planted. If the texts are gone, that fault is never reached, and its test fails.

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${SOURCE} text)
endif()

function(cut name file before after test)
  set(cut_files ${cut_files} ${file} PARENT_SCOPE)
  if(CMAKE_SCRIPT_MODE_FILE AND SOURCE MATCHES "/src/${file}$")
    string(REPLACE CUT "model_is_cut(\"${name}\")" test "${test}")
    string(REPLACE "${before}${after}" "${before}${test}${after}" text "${text}")
    set(text "${text}" PARENT_SCOPE)
  endif()
endfunction()

cut(steal-takes-no-lock sched/balance.c
    "static void lock_both(struct worker *a, struct worker *b) {" "" "if (CUT) return;")
cut(hand-back-loses-the-slot sched/balance.c "if (slot" ")\n    deque_push(&donor->queue" "&& !CUT")
cut(owner-passes-a-pin sched/task.c "if (!job" ")\n      return false;" "|| CUT")

cut(no-last-look-for-work sched/park.c
    "if (!running || " "sched->inject.count + sched_loose(sched) > 0" "!CUT && ")
cut(last-lookout-sleeps sched/park.c "now) || " "sched->busy > 0)" "!CUT && ")
cut(no-successor sched/park.c "worker->unwatched = " "sched->lookouts == 0" "!CUT && ")
cut(injection-wakes-nobody sched/park.c
    "publish_injected(sched);\n" "  noh__sched_unlock_and_rouse(sched);"
    "if (CUT) lock_give(&sched->lock); else")
cut(timer-wakes-nobody sched/park.c "void noh__worker_poke(struct worker *worker) {" ""
    "if (CUT) return;")
cut(poller-is-not-interrupted sched/park.c
    "if (LIKELY(sched_polling(sched) != worker)" ")" "|| CUT")
cut(no-stand-in sched/park.c "bool calls_stand_in = " "poller" "!CUT && ")
cut(no-summons sched/park.c "void noh__tasks_summon(struct sched *sched) {" "" "if (CUT) return;")

cut(begun-is-read-first sched/quiet.c
    "static bool is_quiet(const struct sched *sched, bool patient) {" ""
    "if (!patient && CUT) { uint64_t b = noh__sched_begun(sched);
                            return b == noh__sched_ended(sched); }")
cut(waits-are-not-read sched/quiet.c "return !(patient" " && noh__sched_waits" "&& !CUT")
cut(timer-fires-with-no-hold sched/worker.c
    "    return;\n" "  noh__sched_hold(worker->sched, worker);"
    "if (CUT) noh__wheel_advance(&owner->wheel, now);")
cut(outsider-wakes-unlocked actor/send.c
    "static bool deliver_from_outside(noh_actor *to, struct message *message) {" ""
    "if (CUT) return false;")

cut(upgrade-ignores-the-seal actor/handle.c "if (counts & SEALING" ") {" "&& !CUT")
cut(no-look-under-the-seal actor/handle.c "bool empty = " "mailbox_empty" "CUT || ")
cut(retiring-ignores-weak-handles actor/handle.c "if (weak(load_counts(actor)) == 1" ")" "|| CUT")

cut(writer-ignores-readers actor/exclusion.c "(at == who && at->readers > 0" ")" "&& !CUT")
cut(reader-ignores-the-writer actor/exclusion.c "if (at->writer" " ||" "&& (at == who || !CUT)")
cut(line-is-not-let-in actor/exclusion.c "while (!list_empty(&let_in)" ")" "&& !CUT")

if(CMAKE_SCRIPT_MODE_FILE)
  file(WRITE ${COPY} "${text}")
endif()
