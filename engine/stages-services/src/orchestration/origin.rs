//! Start Jobs as an origin, whose offset is its plan.

use std::sync::Arc;
use std::time::Duration;

use millrace_connect::Waiter;
use millrace_record::{Header, Map, Record, Source, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, ConnectionEntry, Context, Example, Form, Json, Logic, Origin, Output, Role, SettingError, Settings,
    StageError, StageType, Supply, Upload, json,
};
use serde::{Deserialize, Serialize};

use super::connection::HubLogin;
use super::hub::{Called, Fault, Hub};
use super::order::{Order, OrderForm};
use super::plan::{self, Plan};
use super::report::Report;
use super::task::Task;

/// The bell cuts it short.
const UNTIL_STORED: Duration = Duration::from_secs(1);

/// Starts jobs on a Millrace hub, gives one record about them, and finishes.
///
/// The record has their IDs, their results and `success` under `/orchestratorTasks/` and the task's name. Each run of
/// the pipeline starts them once. After a crash, a failover or a stop, it goes on waiting for the runs that it started,
/// unless its origin is reset. A preview finds the jobs, and starts none.
#[derive(Form)]
pub struct StartJobsOrigin {
    #[setting(flatten)]
    task: Task,
}

impl StageType for StartJobsOrigin {
    const ABOUT: About = About {
        stage_type: "start_jobs_origin",
        label: "Start Jobs Origin",
        role: Role::Origin,
        library: super::LIBRARY,
        icon: icondata_lu::LuCirclePlay,
        streamsets: &["com_streamsets_pipeline_stage_origin_startJob_StartJobDSource"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Run a job from the beginning, and wait for it (the record is shown in part)",
        settings: "
url: https://hub.example.com
token: ${credential:get('', '', 'hub')}
task_name: load
jobs:
  - job: Load orders
reset_origin: true",
        input: "",
        outputs: &[r#"{"orchestratorTasks": {"load": {"success": true}}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<HubLogin>())
    }

    fn accept_offset(_: &Settings, _: Upload) -> Result<Json, String> {
        Err("It has no offset to set. To have it start its jobs anew, reset the origin.".to_owned())
    }

    fn translate(from: &mut Translation) {
        Task::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        self.task.check_address()?;
        let forms = OrderForm::all_of(&self.task, &context.environment)?;
        let blank = Record::new(Map::new());
        let order = |form: &OrderForm| {
            form.fill(&blank).map_err(|error| SettingError::new(&form.field, error.message).with_code(error.code))
        };
        Ok(Logic::Origin(Box::new(Starter {
            orders: forms.iter().map(order).collect::<Result<_, _>>()?,
            forms,
            task: self.task,
            context: context.clone(),
            hub: None,
            offset: Offset::default(),
            phase: Phase::Unplanned,
        })))
    }
}

struct Starter {
    task: Task,
    forms: Vec<OrderForm>,
    orders: Vec<Order>,
    context: Context,
    hub: Option<Hub>,
    offset: Offset,
    phase: Phase,
}

#[derive(Default, Serialize, Deserialize)]
struct Offset {
    /// One for each order, until the record has been given.
    plans: Vec<Plan>,
    /// When the run began that gave the record.
    done_in: Option<i64>,
}

enum Phase {
    Unplanned,
    /// The plans may not have been stored yet.
    Planned,
    Stored,
    Started(Vec<Plan>, Report),
    Done,
}

impl Origin for Starter {
    fn check(&self) -> Result<(), SettingError> {
        plan::check(&self.forms, &self.task.hub(Waiter::until_stop(&self.context))?)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let unreadable = |_| StageError::new("bad_offset", "This is no offset of Start Jobs. Reset the origin.");
        self.offset = offset.map(Offset::deserialize).transpose().map_err(unreadable)?.unwrap_or_default();
        let digests = self.offset.plans.iter().map(|plan| &plan.digest);
        if self.offset.done_in == Some(self.context.environment.facts.start_time) {
            self.phase = Phase::Done;
        } else if digests.eq(self.orders.iter().map(|order| &order.digest)) {
            self.phase = Phase::Planned;
        }
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let hub = self.hub.take().map_or_else(|| self.task.hub(Waiter::until_stop(&self.context)), Ok)?;
        let advanced = self.advance(&hub, output);
        self.hub = Some(hub);
        match advanced {
            Err(Fault::Abandoned) => Ok(Supply::MoreAfter(UNTIL_STORED)),
            advanced => Ok(advanced?),
        }
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        if matches!(self.phase, Phase::Planned) && *offset == self.offset() {
            self.phase = Phase::Stored;
            self.context.bell.ring();
        }
        Ok(())
    }
}

impl Starter {
    fn advance(&mut self, hub: &Hub, output: &mut Output) -> Called<Supply> {
        let (task, is_preview) = (&self.task, self.context.is_preview);
        match &mut self.phase {
            Phase::Unplanned => {
                let plans = self.orders.iter().map(|order| Plan::make(order, task, hub, is_preview));
                let plans: Vec<_> = plans.collect::<Called<_>>()?;
                self.phase = if is_preview { Phase::Started(plans.clone(), Report::default()) } else { Phase::Planned };
                (self.offset, output.is_awaited) = (Offset { plans, done_in: None }, true);
            }
            Phase::Planned => return Ok(Supply::MoreAfter(UNTIL_STORED)),
            Phase::Stored => {
                // A refusal is not stored, so that a restart asks again.
                let mut plans = self.offset.plans.clone();
                plan::carry_out(&mut plans, &self.orders, task, hub)?;
                self.phase = Phase::Started(plans, Report::default());
            }
            Phase::Started(plans, report) => {
                if !report.look(plans, task, hub, is_preview)? {
                    return Ok(Supply::MoreAfter(task.poll()));
                }
                let creator = self.context.stage_id.clone();
                let source = Arc::new(Source { name: "orchestrator".to_owned(), creator, ..Source::default() });
                let record = Record::with_header(Value::ListMap(Map::new()), Header::new(source, 0));
                report.hand_on(record, plans, task, &self.context.log, output);
                self.offset = Offset { plans: Vec::new(), done_in: Some(self.context.environment.facts.start_time) };
                self.phase = Phase::Done;
            }
            Phase::Done => return Ok(Supply::Finished),
        }
        Ok(Supply::More)
    }
}
