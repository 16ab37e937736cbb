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

# Alone, `*` stands for up to four words; in a word, for any letters.
cues:
  file_nouns: [files, docs, documents, modules, logs, reports, papers, transcripts, scripts, specs]
  item_nouns: [tasks, subtasks, items, repos, repositories, services, packages, topics, questions]
  independent: [independent, independently, separately, individually, in parallel, one by one]
  protected_files: [STATE.md, MEMORY.md, USER.md]
  write_verbs: [update, updating, write, rewrite, overwrite, edit, append, modify, change, record, add,
                save, replace, delete, remove, mark, log]
  # Orders that cannot be taken back, in words and then as commands.
  irreversible: [deploy, redeploy, publish, unpublish, yank, ship, go live, cut * release, tag * release,
                 release * to, release v*, roll out, roll * out to, push * live,
                 force-push, force push, push * --force*, push * -f, push * to main, push * to master,
                 push * to origin, push * upstream, push * tag*, push * to npm, push * to pypi, push * registry,
                 push * to * hub, upload * pypi, upload * npm, upload * store, submit * store,
                 merge * into main, merge * to main, merge * into master, merge * to master, merge * pr, merge * prs,
                 merge * pull request*, merge it, push it, push them, squash * merge,
                 take * down, take * offline, transfer * repo*, disable * 2fa, disable * mfa, disable * account*, rewrite * history, hard reset, hard-reset,
                 permanently delete, permanently remove, nuke, wipe, decommission, deprovision, tear * down,
                 revoke, rotate * key*, rotate * secret*, rotate * token*, rotate * credential*,
                 rotate * password*, rotate * cert*, reset * password*, reboot, shut * down, point * dns,
                 remove * from * org, remove * from * organi*, remove * access, expire * sessions, log * everyone out,
                 kubectl * scale, kubectl * cordon, make * payout*, issue * refund*, charge * everyone, bill * customers,
                 update * dns, change * dns, switch * dns, fail over, scale * to 0, scale * to zero,
                 refund, charge * card*, charge * customer*, pay * invoice*, pay * vendor*, pay out, pay * $*,
                 wire * $*, wire * money, wire * fund*, transfer * fund*, transfer * money,
                 transfer * ownership, cancel * subscription*, cancel * order*, ban * user*, ban * account*,
                 send * email*, send * e-mail*, send * newsletter, send * invoice*, send * sms, send * announcement,
                 tweet, announce, "post * #*", post * twitter, post * linkedin,
                 post * slack, close all * issues, close all * prs, make * repo* public, format * disk, format * drive,
                 git push, git reset --hard, git clean, git branch -D, git stash drop, git stash clear,
                 git filter-branch, git filter-repo, git checkout --, git restore, git reflog expire, git tag -d,
                 gh * delete, gh pr merge, gh release create, rm -r*, rm -f*, rm --recursive, shred, mkfs*, dd if*,
                 find * -delete, rsync * --delete, remove-item * -recurse, rmdir /s, crontab -r,
                 terraform destroy, terraform apply, terraform state rm, tofu destroy, tofu apply,
                 pulumi destroy, pulumi up, cdk destroy, cdk deploy, serverless remove, serverless deploy,
                 kubectl * delete, kubectl * drain, kubectl * apply, kubectl * rollout undo, kubectl * rollout restart,
                 helm uninstall, helm delete, helm upgrade, helm rollback, docker * prune, docker * rm, docker rmi,
                 docker push, docker* * down -v, docker* * down --volumes, aws * rm, aws * rb, aws * delete*,
                 aws * terminate*, aws * sync * --delete, gcloud * delete, gcloud * deploy, gsutil * rm, az * delete,
                 heroku * pg:reset, heroku * apps:destroy, fly * destroy, fly deploy, vercel * --prod,
                 npm publish, npm unpublish, npm deprecate, yarn publish, pnpm publish, cargo publish, cargo yank,
                 uv publish, poetry publish, twine upload, gem push, mvn deploy, dotnet nuget push,
                 drop table, drop database, drop schema, dropdb, truncate table, delete from, redis-cli * flush*,
                 flushall, flushdb, prisma migrate reset, prisma migrate deploy, r* db:drop, r* db:reset,
                 alembic downgrade, zfs destroy, lvremove,
                 强制推送, 强推, 删库, 删除*数据库, 删除*备份, 删除*分支, 清空*表, 清空*数据库, 数据库*删, 部署到, 发布到, 上线,
                 退款, 強制プッシュ, 本番*デプロイ, データベース*削除, despliega, borra * base de datos,
                 elimina * base de datos, déploie, supprime * base, lösch* * datenbank]
  # One of these verbs on one of the valuables is such an order too, unless it is a thing in the code.
  destroy_verbs: [delete, remove, drop, purge, erase, destroy, truncate, empty, clear, clear out, clean out,
                  clean up, prune, flush, terminate, kill, reset, discard, throw away, get rid of, blow away,
                  deactivate, archive]
  valuables: [database*, db, dbs, table, tables, column, rows, records, schema, backup*, snapshot*, bucket*, s3,
              prod, production, staging, cluster*, namespace*, instance*, vm, vms, server, servers, volume*, pods,
              queue*, redis, branch, branches, release*, member*, ~/*, /var/*, /home/*,
              tags, repo, repos, repository, repositories, account*, users,
              customers, uncommitted, local changes, my changes, stash*, history, emails, inbox, everything,
              folder, directory, all * files, old * logs, data, secrets]
  code_things: [function*, method*, class, import*, variable*, param*, argument*, flag, comment*, docstring*,
                reference*, mention*, readme, docs, code, logic, call, calls, helper*, test, tests, fixture*,
                button, component, page, css, html, markdown, endpoint, handler, module, script, dependency,
                typo*, whitespace, warning*, dataframe, csv, view, state, local copy, formatting, layout, if]
  # So is one of these verbs on one of the live things: a system in use, or people.
  act_verbs: [run, apply, execute, get * out, push, promote, migrate, restore, overwrite, restart, stop, roll, rollback,
              revert, upgrade, downgrade, update, set, change, insert, import, load, backfill, reindex, enable, disable,
              move, turn, flip, switch, scale, copy, sync, send, email, text, message, notify]
  live_things: [prod, production, live database, live db, live site, live server*, all * customers, all * users,
                all * subscribers, our customers, every customer, every user, everyone, waitlist,
                all * members, all * employees, all * staff, mailing list]
  # After one of these, the rest of a sentence is about an order and gives none.
  talk: [how, why, what, whats, when, where, which, whether, should i, should we, is it, does, did, explain, describe,
         document, draft, plan, outline, research, compare, estimate, teach, that, script to, command to, job to,
         task to, tool to, function to, way to, steps to, guide to, button to, option to, endpoint to, workflow to,
         tests for, test for, docs for, runbook, checklist, 如何, 怎么, 为什么, 为何, 解释, 什么, 文档, 脚本, 不要, 方法, なぜ]
  tiny: [fix * typo, bump * version, what* * diff* between]
  # A clause that opens with one of these is an order to change files. Making a new file needs none.
  edits: [fix, repair, mend, correct, resolve, address, patch, debug, edit, change, modify, alter, amend, adjust,
          tweak, update, upgrade, downgrade, bump, pin, implement, make, add, insert, append, prepend, rename, move,
          replace, swap, switch, remove, delete, drop, strip, trim, prune, get rid of, tidy, clean, cleanup, refactor,
          restructure, reorganize, reorganise, reorder, simplify, optimize, optimise, speed up, improve, polish,
          rewrite, reword, rephrase, revise, shorten, reformat, format, migrate, port, convert, split * into, inline, wrap,
          extend, enable, disable, set, configure, handle, support, wire, finish, complete, fill in, apply, revert,
          undo, restore, overwrite, regenerate, rebuild, install, uninstall, commit, rebase, merge, squash, push,
          pull latest, stash, increase, decrease, reduce, raise, lower, silence, suppress, redact, anonymize,
          anonymise, expose, deprecate, annotate, dedupe, deduplicate, normalize, normalise, standardize, modernize,
          consolidate, unify, parallelize, harden, prevent, introduce, integrate, sync, take out, rip * out,
          comment out, uncomment, sort * out, hook * up, turn on, turn off, roll back, cherry-pick, bring * in line,
          put * in, put * into, put * on, stop * from, write * test*, write * docstring*, get * passing,
          get * working, get * green, get * compiling, get * to pass]
  whole_codebase: [across * monorepo, across * codebase, whole codebase, entire codebase, whole monorepo,
                   entire monorepo, whole repo, entire repo]
  comparison: [compare, comparing, comparison of, reconcile, contrast]
  clean_room: [clean room, clean-room, cleanroom]
  structured: [json findings, json output, findings * json, return * json, answer * json, reply * json,
               respond * json, output * json, give * as json, list * as json, report * as json, as json]
  review: [review * diff, review * patch, review * pull request, review * PR, review * code,
           review * module, code review]
  code: [diff, refactor, bug, implement, unit test, unit tests, function, stack trace, compile,
         run * tests, failing test, failing tests, flaky]
  research: [research, look up, search the web, find sources]
