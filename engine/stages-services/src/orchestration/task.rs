//! The settings that the origin and the processor share, and their StreamSets mapping.

use std::time::Duration;

use millrace_connect::Waiter;
use millrace_record::expression::Expression;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Connected, Form, SettingError, json};

use super::connection::HubLogin;
use super::hub::Hub;

/// Less would only load the hub.
const SHORTEST_POLL: Duration = Duration::from_millis(100);

#[derive(Form)]
pub struct Task {
    #[setting(flatten, tab = "Hub")]
    login: Connected<HubLogin>,
    /// How often to ask again while the hub cannot be reached, after pauses that grow from a second to a minute.
    #[setting(default = 8, advanced)]
    retries: u32,
    /// The results go under `/orchestratorTasks/` and this name.
    #[setting(tab = "Jobs", required, default = "jobs")]
    pub task_name: String,
    /// What to start.
    #[setting(default = "jobs")]
    pub start: Kind,
    /// They run side by side.
    #[setting(required, default = json!([{}]), when(start = "jobs"))]
    pub jobs: Vec<JobRow>,
    /// Has each job read from the beginning.
    #[setting(when(start = "jobs"))]
    pub reset_origin: bool,
    /// Its ID, or its whole name.
    #[setting(required, example = "Load a region", when(start = "template"))]
    pub template: Option<Expression>,
    /// A JSON list, with each instance's parameters as an object. Blank makes one instance.
    #[setting(example = r#"[{"REGION": "east"}, {"REGION": "west"}]"#, when(start = "template"))]
    pub instances: Option<Expression>,
    /// What follows the template's name in an instance's.
    #[setting(default = "counter", when(start = "template"))]
    pub suffix: SuffixKind,
    /// The parameter whose value that is.
    #[setting(required, example = "REGION", when(suffix = "parameter"))]
    pub suffix_parameter: String,
    /// Whether the instances follow the template's edits, and are in its history.
    #[setting(default = true, when(start = "template"))]
    pub attached: bool,
    /// Has the hub delete an instance once it has finished with no error record.
    #[setting(when(attached = true))]
    pub delete_when_done: bool,
    /// Gives the record once every job has ended. Otherwise they run in the background.
    #[setting(label = "Wait for the jobs", default = true)]
    pub wait: bool,
    /// How often to ask whether they have ended.
    #[setting(label = "Ask every (ms)", default = 5_000, when(wait = true))]
    poll_ms: u32,
    /// What becomes of the record if a job cannot be started. One that starts and then fails is never an error.
    #[setting(default = "error")]
    pub if_not_started: IfNotStarted,
}

#[derive(Form)]
pub struct JobRow {
    /// Exactly one job must match.
    #[setting(default = "name")]
    pub find_by: FindBy,
    /// Its name or its ID.
    #[setting(example = "Load orders")]
    pub job: Expression,
    /// A JSON object. The job is given these values, and keeps them. Its other parameters stay as they are.
    #[setting(example = r#"{"REGION": "east"}"#)]
    pub parameters: Option<Expression>,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Kind {
    Jobs,
    #[choice(label = "New instances of a template")]
    Template,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum FindBy {
    Name,
    #[choice(label = "ID")]
    Id,
    #[choice(label = "The start of its name")]
    NameStart,
    #[choice(label = "The end of its name")]
    NameEnd,
    #[choice(label = "A part of its name, in any case")]
    NamePart,
}

#[derive(Debug, Clone, Copy, Choice)]
pub enum SuffixKind {
    Counter,
    TimeStamp,
    #[choice(label = "A parameter's value")]
    Parameter,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum IfNotStarted {
    #[choice(label = "Send to error")]
    Error,
    #[choice(label = "Pass it on, with the reason in it")]
    PassOn,
}

impl Task {
    pub fn check_address(&self) -> Result<(), SettingError> {
        self.login.0.address().map(drop)
    }

    pub fn hub(&self, waiter: Waiter) -> Result<Hub, SettingError> {
        self.login.0.hub(self.retries, waiter)
    }

    pub fn poll(&self) -> Duration {
        Duration::from_millis(self.poll_ms.into()).max(SHORTEST_POLL)
    }

    pub fn translate(from: &mut Translation) {
        HubLogin::translate(from);
        from.under(&["conf."], |from| {
            from.number("retries", "controlHubConfig.numberOfRetries", 8);
            from.text("task_name", "taskName", "jobs");
            from.set("if_not_started", "pass_on");
            let waits = !from.get_flag("runInBackground", false);
            from.set("wait", waits);
            if waits {
                from.number("poll_ms", "waitTime", 5_000);
            }
            if from.get_flag("jobTemplate", false) {
                return Self::translate_template(from);
            }
            from.flag("reset_origin", "resetOrigin", false);
            from.table("jobs", "jobIdConfigList", |row| {
                if row.get_text("jobIdType", "ID") == "ID" {
                    row.set("find_by", "id");
                } else {
                    let modes = [
                        ("EQUALS", "name"),
                        ("STARTS_WITH", "name_start"),
                        ("ENDS_WITH", "name_end"),
                        ("CONTAINS", "name_part"),
                    ];
                    row.choice("find_by", "searchMode", "CONTAINS", &modes);
                }
                row.text("job", "jobId", "");
                if row.get_flag("propagateRuntimeParameters", true) {
                    row.text("parameters", "runtimeParameters", "");
                }
            });
        });
    }

    fn translate_template(from: &mut Translation) {
        from.set("start", "template");
        from.text("template", "templateJobId", "");
        from.text("instances", "runtimeParametersList", "[]");
        let suffixes = [("COUNTER", "counter"), ("TIME_STAMP", "time_stamp"), ("PARAM_VALUE", "parameter")];
        if from.choice("suffix", "instanceNameSuffix", "COUNTER", &suffixes) == "PARAM_VALUE" {
            from.text("suffix_parameter", "parameterName", "");
        }
        if from.flag("attached", "attachToTemplate", true) {
            from.flag("delete_when_done", "deleteAfterCompletion", false);
        }
    }
}
