lanes:
  long_context: {runtime: codex}

delegation:
  profiles:
    restricted:
      description: Reads and searches files and the web.
    friendly:
      description: Works with files, the terminal and the web; sees memory.
      toolsets: [file, terminal, web, browser]
      memory: read
    privileged:
      description: Everything that the parent has.
      toolsets: [all]
      memory: write
      memory_provider_tools: true

# Read only when a task declares no size or nature. `*` stands for up to four words.
cues:
  file_nouns: [files, docs, documents, modules, logs, reports, papers, transcripts, scripts, specs]
  item_nouns: [tasks, subtasks, items, repos, repositories, services, packages, topics, questions]
  independent: [independent, independently, separately, individually, in parallel, one by one]
  protected_files: [STATE.md, MEMORY.md, USER.md]
  write_verbs: [update, updating, write, rewrite, overwrite, edit, append, modify, change, record, add,
                save, replace, delete, remove, mark, log]
  irreversible: [deploy, publish, force-push, force push, push * --force, push * -f, push * to main,
                 push * to master, merge * into main, merge * to main, drop * table, drop * database,
                 truncate * table, delete * database, delete * branch, delete * repository,
                 delete * account, delete * bucket, delete * backups, delete * production,
                 permanently delete, wipe, rm -rf, send * email, ship, cut * release, revoke, rotate * keys]
  comparison: [compare, comparing, comparison of, reconcile, contrast]
  clean_room: [clean room, clean-room, cleanroom]
  structured: [json findings, json output, findings * json, return * json, answer * json, reply * json,
               respond * json, output * json, give * as json, list * as json, report * as json, as json]
  review: [review * diff, review * patch, review * pull request, review * PR, review * code,
           review * module, code review]
  code: [diff, refactor, bug, implement, unit test, unit tests, function, stack trace, compile,
         run * tests, failing test, failing tests]
  research: [research, look up, search the web, find sources]
