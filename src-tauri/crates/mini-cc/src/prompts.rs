use api::{Error, Result};
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

struct Argument {
    name: &'static str,
    about: &'static str,
    /// If there are any, it is optional and the first is its default.
    choices: &'static [&'static str],
}

struct Template {
    name: &'static str,
    about: &'static str,
    arguments: [Argument; 2],
    write: fn([&str; 2]) -> String,
}

const fn required(name: &'static str, about: &'static str) -> Argument {
    Argument { name, about, choices: &[] }
}

const TEMPLATES: [Template; 3] = [
    Template {
        name: "explain_python_code",
        about: "Explain what a piece of Python does.",
        arguments: [
            required("code_snippet", "The code to explain."),
            Argument {
                name: "complexity_level",
                about: "Who it is for: beginner (the default), intermediate or advanced.",
                choices: &["beginner", "intermediate", "advanced"],
            },
        ],
        write: |[code, level]| {
            let manner = match level {
                "beginner" => "Go line by line, and define each term when you first use it.",
                "intermediate" => {
                    "Take the syntax as known. Cover the approach, the idioms and the edge cases."
                }
                _ => "Be brief. Cover complexity, subtle behaviour and better alternatives.",
            };
            format!(
                "Explain this Python code at the {level} level. {manner} Start with what it does as a whole. \
                 Where it helps, run trace_code and show how the variables change.\n\n{}",
                fenced(code, "python")
            )
        },
    },
    Template {
        name: "review_code",
        about: "Review code for bugs, security and clarity.",
        arguments: [
            required("language", "The code's language."),
            required("code", "The code to review."),
        ],
        write: |[language, code]| {
            format!(
                "Review this {language} code. List bugs first, then security problems, then what would make it \
                 clearer, each with its line and a fix. Confirm a suspected bug with execute_code if you can.\n\n{}",
                fenced(code, "")
            )
        },
    },
    Template {
        name: "explain_error",
        about: "Explain why code failed, and how to fix it.",
        arguments: [
            required("code", "The code that failed."),
            required("error", "The error message or traceback."),
        ],
        write: |[code, error]| {
            format!(
                "This code fails with the error below. Say in plain words what the error means, which line causes it \
                 and why. Then give the smallest fix, and check it with execute_code if you can.\n\n{}\n\n{}",
                fenced(code, ""),
                fenced(error, "")
            )
        },
    },
];

pub fn list() -> Vec<Prompt> {
    let describe = |argument: &Argument| {
        PromptArgument::new(argument.name)
            .with_description(argument.about)
            .with_required(argument.choices.is_empty())
    };
    TEMPLATES
        .iter()
        .map(|it| {
            Prompt::new(it.name, Some(it.about), Some(it.arguments.iter().map(describe).collect()))
        })
        .collect()
}

pub fn get(name: &str, given: &JsonObject) -> Result<GetPromptResult> {
    let template = TEMPLATES.iter().find(|template| template.name == name);
    let template = template.ok_or_else(|| {
        Error::invalid(format!("mini-cc has no prompt called {name}."), "List its prompts.")
    })?;
    let [first, second] = template.arguments.each_ref().map(|Argument { name, about, choices }| {
        // A client's form sends an empty string for a field that was left blank.
        let value =
            given.get(*name).and_then(|value| value.as_str()).filter(|value| !value.is_empty());
        match value.or(choices.first().copied()) {
            Some(value) if choices.is_empty() || choices.contains(&value) => Ok(value),
            Some(value) => Err(Error::invalid(format!("{name} cannot be {value}."), *about)),
            None => Err(Error::invalid(
                format!("The argument {name} is missing."),
                format!("Give {}", about.replacen("The", "the", 1)),
            )),
        }
    });
    let text = (template.write)([first?, second?]);
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(template.about))
}

/// A Markdown block that `text` cannot close.
pub fn fenced(text: &str, language: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
