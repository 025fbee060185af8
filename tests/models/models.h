/* The models. Each is the main thread of one schedule. */
#ifndef NOH_MODELS_MODELS_H
#define NOH_MODELS_MODELS_H

void mailbox_with_two_threads(void);
void mailbox_with_three_threads(void);
void mail_on_workers(void);

void actor_queues(void);
void balance(void);
void task_stacks(void);
void pinned_slots(void);
void loose_tasks(void);
void loops_on_workers(void);

void parking(void);
void polling(void);

void quiet_counters(void);
void quiet_without_lock(void);
void quiet_on_workers(void);

void death_in_place(void);
void death_on_workers(void);

void ancestors_in_place(void);
void ancestors_on_workers(void);

#endif
