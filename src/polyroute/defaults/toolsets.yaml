# Hermes's common toolsets, for runtimes that cannot be asked. The Hermes worker reports its own.
file: [patch, read_file, search_files, write_file]
terminal: [process, terminal]
web: [web_extract, web_search]
search: [web_search]
browser: [browser_back, browser_cdp, browser_click, browser_console, browser_dialog, browser_get_images,
          browser_navigate, browser_press, browser_scroll, browser_snapshot, browser_type,
          browser_vision, web_search]
memory: [memory]
skills: [skill_manage, skill_view, skills_list]
todo: [todo]
vision: [vision_analyze]
