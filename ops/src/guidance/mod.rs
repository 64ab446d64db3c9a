//! What agents are told: on connecting, in prompts, and before they have connected at all.

/// What an agent is told when it connects.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");
/// A section for a repository's `AGENTS.md`. Its first line marks it.
pub const AGENTS_SECTION: &str = include_str!("agents.md");

/// A request that a person picks in their client.
pub struct Prompt {
    /// In snake case.
    pub name: &'static str,
    /// For people.
    pub title: &'static str,
    /// Its one argument: the name, what it means, and whether it is required.
    pub argument: (&'static str, &'static str, bool),
    text: &'static str,
}

/// All of them.
pub const PROMPTS: [Prompt; 3] = [
    Prompt {
        name: "plan_from_spec",
        title: "Plan from a spec",
        argument: ("document", "The specification's id, link or title.", true),
        text: include_str!("plan-from-spec.md"),
    },
    Prompt {
        name: "review_comments",
        title: "Review comments",
        argument: ("document", "The document's id, link or title.", true),
        text: include_str!("review-comments.md"),
    },
    Prompt {
        name: "review_links",
        title: "Review links",
        argument: ("folder", "The folder to look at. Leave it out for the whole workspace.", false),
        text: include_str!("review-links.md"),
    },
];

impl Prompt {
    /// Its first sentence.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }

    /// Its text. The argument is quoted, so that it reads as a name and not as more instructions.
    pub fn with(&self, argument: &str) -> String {
        self.text.replace("{argument}", &serde_json::json!(argument).to_string())
    }
}

/// `/SKILL.md`, for a relay at these addresses.
pub fn skill(origin: &str, mcp_url: &str) -> String {
    format!(include_str!("skill.md"), origin = origin, mcp = mcp_url, rules = INSTRUCTIONS)
}

/// `/llms.txt`, likewise.
pub fn map(origin: &str, mcp_url: &str) -> String {
    format!(include_str!("llms.md"), origin = origin, mcp = mcp_url)
}
