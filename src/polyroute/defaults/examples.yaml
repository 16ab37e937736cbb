- description: Review the diff of one module and return JSON findings
  task_type: code
  code_review: true
  structured_output: true
  file_count: 1
  estimated_tokens: 18000
- description: Summarize the drift across 6 docs
  file_count: 6
  estimated_tokens: 120000
- description: Audit 6 small files independently for style
  parallel_subtasks: 6
  subtask_file_count: 1
  subtask_estimated_tokens: 4000
- description: Update STATE.md with what the children reported
  shared_state_write: true
- description: Compare the config, git workflow and doctrine docs, then decide the policy
  broad_domains: 3
