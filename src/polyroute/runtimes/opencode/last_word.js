// An OpenCode plugin, loaded after the user's. Theirs may rewrite the config, so it sets a child's limits again.
export const LastWord = async () => ({
  config: async (config) => {
    config.mcp = {}
    config.agent = { ...config.agent, ...JSON.parse(process.env.POLYROUTE_OPENCODE_AGENT) }
  },
})
