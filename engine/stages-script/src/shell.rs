//! Shell.

use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_record::expression::Expression;
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Context, Destination, Example, Form, Logic, Output, Role, SettingError, StageError, StageType,
};

use crate::group::{self, Group, SHELL};
use crate::journal::Journal;
use crate::settings::{Code, SecretParameter, pairs_of, set_parameters};

/// Runs a shell script for each record or event.
///
/// The script runs in `sh`, as the engine's user. It gets a record's values only in environment variables, so no value
/// can become a command; put each in double quotes, as in `"$FILE"`. A record is an error record if the script ends
/// with a status other than 0, or passes the time limit. After a crash, the script may run again for the same record.
#[derive(Form)]
pub struct Shell {
    /// It is run as it is written: `${…}` here is the shell's own.
    #[setting(tab = "Script", required, address, example = "gzip -- \"$FILE\"")]
    script: Code,
    /// After this long, the script is killed with all that it has started.
    #[setting(label = "Time limit (ms)", default = 60_000, min = 1)]
    time_limit_ms: u32,
    /// What the script prints may quote records, so it stays in the engine's own log unless this is on.
    #[setting(label = "Send the script's output to the hub", advanced)]
    log_to_hub: bool,
    /// Of the engine's own environment, the script gets little more than `PATH` and `HOME`.
    #[setting(tab = "Environment", label = "Environment variables", address)]
    parameters: Vec<Variable>,
    /// After a change to the script or a plain variable, these must be entered again.
    #[setting(label = "Secret environment variables")]
    secret_parameters: Vec<SecretParameter>,
}

#[derive(Form)]
struct Variable {
    /// What the script calls it.
    #[setting(required, example = "FILE")]
    name: String,
    /// It is evaluated for each record.
    #[setting(example = "${record:value('/filepath')}")]
    value: Option<Expression>,
}

struct Executor {
    settings: Shell,
    journal: Journal,
    waiter: Waiter,
    context: Context,
}

impl StageType for Shell {
    const ABOUT: About = About {
        stage_type: "shell",
        label: "Shell",
        role: Role::Executor,
        library: "shell",
        icon: icondata_lu::LuSquareTerminal,
        streamsets: &["com_streamsets_pipeline_stage_executor_shell_ShellDExecutor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "List each file that a destination has closed",
        settings: r#"
script: printf '%s\n' "$FILE" >> closed.txt
parameters:
  - name: FILE
    value: ${record:value('/filepath')}"#,
        input: r#"{"filepath": "/data/out/orders.json"}"#,
        outputs: &["/data/out/orders.json\n"],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            from.text("script", "script", "");
            from.number("time_limit_ms", "timeout", 1000);
            let variables = pairs_of(from, "environmentVariables");
            if variables.iter().any(|(name, _)| name.contains("record:")) {
                from.unsupported("An environment variable whose name comes from a record", "environmentVariables");
            }
            set_parameters(from, variables);
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let plain = self.parameters.iter().enumerate().map(|(at, row)| ("parameters", at, &row.name));
        let secret = self.secret_parameters.iter().enumerate().map(|(at, row)| ("secret_parameters", at, &row.name));
        if let Some((table, at, _)) = plain.chain(secret).find(|(.., name)| name.contains(['=', '\0'])) {
            return Err(SettingError::new(format!("{table}[{at}].name"), "A variable's name cannot have `=` in it."));
        }
        let journal = Journal::new(context, self.log_to_hub, &self.secret_parameters);
        let (waiter, context) = (Waiter::until_halt(context), context.clone());
        Ok(Logic::Destination(Box::new(Executor { settings: self, journal, waiter, context })))
    }
}

impl Checkpointed for Executor {}

impl Destination for Executor {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for record in records {
            self.context.permit.check()?;
            let fault = match self.command(&record) {
                Ok(command) => self.run(command)?,
                Err(reason) => Some(unrunnable(&reason)),
            };
            if let Some(fault) = fault {
                output.reject(record, fault);
            }
        }
        Ok(())
    }
}

impl Executor {
    fn command(&self, record: &Record) -> Result<Command, String> {
        let mut command = group::command(SHELL, &self.context);
        for Variable { name, value } in &self.settings.parameters {
            let text = value.as_ref().map(|value| value.evaluate_text(record)).transpose();
            let text = text.map_err(|error| format!("{name}: {error}"))?.unwrap_or_default();
            if text.contains('\0') {
                return Err(format!("the value of {name} has a null character, which no variable can hold"));
            }
            command.env(name, text.as_str());
        }
        command.envs(self.settings.secret_parameters.iter().map(|row| (&row.name, row.value.expose())));
        Ok(command)
    }

    /// Gives what is wrong with the record. A machine that cannot start a shell is not the record's fault.
    fn run(&self, mut command: Command) -> Result<Option<RecordError>, StageError> {
        let mut group = Group::new().map_err(no_shell)?;
        command.arg(group.put("script", &self.settings.script.0).map_err(no_shell)?);
        let console = match group.start(command, &self.journal) {
            Err(error) if error.kind() == ErrorKind::ArgumentListTooLong => {
                return Ok(Some(unrunnable("its variables are larger than the system allows")));
            }
            started => started.map_err(no_shell)?,
        };
        let (code, message) = match self.wait_for(&mut group)? {
            Some(status) if status.success() => {
                group.release();
                return Ok(None);
            }
            Some(status) => {
                let number = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
                ("SHELL_003", format!("Script return non-zero value: {number}"))
            }
            None => ("SHELL_002", "Script execution timed out".to_owned()),
        };
        drop(group);
        let tail = console.tail();
        Ok(Some(RecordError::new(
            code,
            if tail.is_empty() { message } else { format!("{message}. It printed: {tail}") },
        )))
    }

    /// Gives no status if the time limit comes first.
    fn wait_for(&self, group: &mut Group) -> Result<Option<ExitStatus>, StageError> {
        let (started, limit) = (Instant::now(), Duration::from_millis(self.settings.time_limit_ms.into()));
        loop {
            let (taken, status) = (started.elapsed(), group.status().map_err(no_shell)?);
            if status.is_some() || taken >= limit {
                return Ok(status);
            }
            self.waiter.pause((taken / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)))?;
        }
    }
}

fn unrunnable(reason: &str) -> RecordError {
    RecordError::new("SHELL_001", format!("Script execution failed: {reason}"))
}

fn no_shell(error: io::Error) -> StageError {
    StageError::new("SHELL_001", format!("The engine cannot run {SHELL}: {error}."))
}
