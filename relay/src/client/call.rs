//! `relay call`: each operation as a subcommand, with flags and help from its schema.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand};
use remora_ops::{CATALOGUE, Definition, IDEMPOTENCY_KEY};
use serde_json::{Map, Value};

use super::Client;

const JSON: &str = "arguments as JSON";
const STDIN: &str = "argument from stdin";
const USAGE: u8 = 2;
const UNREACHABLE: u8 = 6;

pub struct Call {
    operation: &'static Definition,
    matches: ArgMatches,
}

fn properties(operation: &Definition) -> impl Iterator<Item = (&String, &Value)> {
    operation.signature().schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

fn dashed(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase()))
        .collect()
}

/// Only the one that is called gets its flags.
fn subcommand(operation: &Definition) -> Command {
    Command::new(operation.info.name).about(operation.info.title).defer(with_flags)
}

fn with_flags(command: Command) -> Command {
    let Ok(operation) = remora_ops::find(command.get_name()) else { return command };
    let required = operation.signature().schema.get("required").and_then(Value::as_array);
    let flag = |(name, schema): (&'static String, &Value)| {
        let mut help = schema["description"].as_str().unwrap_or_default().to_owned();
        help.extend(schema.get("enum").map(|names| format!(" One of {names}.")));
        help.extend(
            required.is_some_and(|all| all.iter().any(|it| it == name)).then_some(" Required."),
        );
        // Without its `string` feature, clap wants names that live for good.
        let flag = Arg::new(name.as_str())
            .long(&*dashed(name).leak())
            .help(help)
            .allow_hyphen_values(true);
        match (schema["type"].as_str(), schema["items"]["type"].as_str()) {
            (Some("boolean"), _) => flag
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
                .value_name("BOOL"),
            (Some("array"), Some("string")) => flag
                .action(ArgAction::Append)
                .value_name("TEXT")
                .help_heading("Arguments that may be repeated"),
            (Some("array" | "object"), _) => flag.value_name("JSON"),
            (Some("string"), _) => flag.value_name("TEXT"),
            _ => flag.value_name("NUMBER"),
        }
    };
    let command =
        command.long_about(&operation.signature().description).next_help_heading("Arguments");
    // An operation's own `--region` takes the place of that setting.
    let add = |command: Command, flag: Arg| {
        let id = flag.get_id().clone();
        if command.get_arguments().any(|it| *it.get_id() == id) {
            command.mut_arg(id, |_| flag)
        } else {
            command.arg(flag)
        }
    };
    properties(operation)
        .map(flag)
        .fold(command, add)
        .next_help_heading("Other ways to give arguments")
        .arg(
            Arg::new(JSON)
                .long("json")
                .value_name("JSON")
                .help("An object of arguments, or - to read it from standard input"),
        )
        .arg(
            Arg::new(STDIN)
                .long("stdin")
                .value_name("ARGUMENT")
                .help("Read this argument from standard input"),
        )
}

impl Subcommand for Call {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(CATALOGUE.iter().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        remora_ops::find(name).is_ok()
    }
}

impl FromArgMatches for Call {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found = matches
            .subcommand()
            .and_then(|(name, matches)| Some((remora_ops::find(name).ok()?, matches.clone())));
        let (operation, matches) =
            found.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        Ok(Self { operation, matches })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

fn standard_input() -> Result<String> {
    let text =
        std::io::read_to_string(std::io::stdin()).context("Standard input must be UTF-8.")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

impl Call {
    /// Values stay text, which the relay reads by the schema.
    fn arguments(&self) -> Result<Map<String, Value>> {
        let given = |name| self.matches.get_one::<String>(name);
        let json = given(JSON).map_or(Ok("{}".into()), |it| {
            if it == "-" { standard_input() } else { Ok(it.clone()) }
        })?;
        let mut arguments: Map<_, _> = serde_json::from_str(&json)
            .map_err(|error| anyhow!("--json must be an object: {error}."))?;
        for (name, schema) in properties(self.operation) {
            let value = match &Vec::from_iter(
                self.matches.get_many::<String>(name).into_iter().flatten(),
            )[..]
            {
                [] => continue,
                [one] if schema["items"]["type"] != "string" || one.starts_with('[') => {
                    one.as_str().into()
                }
                several => several.iter().map(|it| it.as_str()).collect(),
            };
            arguments.insert(name.clone(), value);
        }
        if let Some(wanted) = given(STDIN) {
            let name = properties(self.operation)
                .map(|it| it.0)
                .find(|name| dashed(name) == dashed(wanted));
            arguments.insert(
                name.with_context(|| format!("--stdin: there is no argument {wanted:?}."))?.clone(),
                standard_input()?.into(),
            );
        }
        Ok(arguments)
    }

    /// Prints the result, or on standard error the refusal.
    pub async fn run(self, client: impl FnOnce() -> Result<Client>) -> ExitCode {
        let fail =
            |code, error: anyhow::Error| (code, serde_json::json!({ "error": error.to_string() }));
        let calling = async {
            let (mut arguments, client) = self
                .arguments()
                .and_then(|it| Ok((it, client()?)))
                .map_err(|it| fail(USAGE, it))?;
            let key = self
                .operation
                .info
                .takes_key()
                .then(|| arguments.shift_remove(IDEMPOTENCY_KEY))
                .flatten();
            let reply = client
                .call(
                    self.operation.info.name,
                    &arguments.into(),
                    key.as_ref().and_then(Value::as_str),
                )
                .await;
            let (status, answer) =
                reply.map(|it| (it.status, it.json())).map_err(|it| fail(UNREACHABLE, it))?;
            let code = match status.as_u16() {
                200 => return Ok(answer),
                _ if answer["code"] == "ERR_INVALID_ARGUMENTS" => USAGE,
                401 | 403 => 3,
                404 | 410 => 4,
                409 => 5,
                429 | 502..=504 => UNREACHABLE,
                _ => 1,
            };
            Err((code, answer))
        };
        // A reader that has seen enough closes the pipe.
        match calling.await {
            Ok(answer) => (writeln!(std::io::stdout(), "{answer:#}"), ExitCode::SUCCESS).1,
            Err((code, refusal)) => (writeln!(std::io::stderr(), "{refusal:#}"), code.into()).1,
        }
    }
}
