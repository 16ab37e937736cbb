# Hermes's provider ids, and the variables that show that the user has one. GH_TOKEN, GITHUB_TOKEN
# and HF_TOKEN are left out: people set them for other tools, and that is no choice of a model.
keys:
  openrouter: [OPENROUTER_API_KEY]
  openai-api: [OPENAI_API_KEY]
  anthropic: [ANTHROPIC_API_KEY, ANTHROPIC_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
  gemini: [GOOGLE_API_KEY, GEMINI_API_KEY]
  copilot: [COPILOT_GITHUB_TOKEN]
  deepseek: [DEEPSEEK_API_KEY]
  xai: [XAI_API_KEY]
  zai: [GLM_API_KEY, ZAI_API_KEY, Z_AI_API_KEY]
  kimi-coding: [KIMI_API_KEY, KIMI_CODING_API_KEY]
  kimi-coding-cn: [KIMI_CN_API_KEY]
  minimax: [MINIMAX_API_KEY]
  minimax-cn: [MINIMAX_CN_API_KEY]
  alibaba: [DASHSCOPE_API_KEY]
  alibaba-coding-plan: [ALIBABA_CODING_PLAN_API_KEY]
  arcee: [ARCEEAI_API_KEY]
  azure-foundry: [AZURE_FOUNDRY_API_KEY]
  deepinfra: [DEEPINFRA_API_KEY]
  fireworks: [FIREWORKS_API_KEY]
  gmi: [GMI_API_KEY]
  kilocode: [KILOCODE_API_KEY]
  lmstudio: [LM_API_KEY]
  novita: [NOVITA_API_KEY]
  nvidia: [NVIDIA_API_KEY]
  ollama-cloud: [OLLAMA_API_KEY]
  opencode-go: [OPENCODE_GO_API_KEY]
  opencode-zen: [OPENCODE_ZEN_API_KEY]
  stepfun: [STEPFUN_API_KEY]
  tencent-tokenhub: [TOKENHUB_API_KEY]
  upstage: [UPSTAGE_API_KEY]
  xiaomi: [XIAOMI_API_KEY]

# Ids that differ in Hermes's cached copy of the models.dev catalogue.
models_dev:
  openai-api: openai
  gemini: google
  copilot: github-copilot
