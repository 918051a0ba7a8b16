#include "spec/plan.h"

#include "lib/json_writer.h"

void plan_write_limits(const struct limits *limits, struct buffer *json)
{
	json_open_map(json, "limits");
	json_put_u64(json, "pids", limits->pids);
	json_put_u64(json, "memory_bytes", limits->memory_bytes);
	json_put_u64(json, "millicpus", limits->millicpus);
	json_put_u64(json, "time_ms", limits->time_ms);
	json_close_map(json);
}

void plan_write_changes(const struct plan *plan, size_t max_bytes, struct buffer *json)
{
	size_t written = 0;

	json_open_list(json, "changes");
	for (; written < plan->changes.count && json->len < max_bytes; written++) {
		const struct plan_change *change = &plan->changes.items[written];

		json_open_map(json, NULL);
		json_put_text(json, "layer", change->layer);
		json_put_text(json, "what", change->what);
		json_put_text(json, "why", change->why);
		json_close_map(json);
	}
	json_close_list(json);
	if (written < plan->changes.count)
		json_put_u64(json, "more_changes", plan->changes.count - written);
}
