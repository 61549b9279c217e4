//! Start Jobs as a processor.

use millrace_connect::Waiter;
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, ConnectionEntry, Context, Example, Form, Json, Logic, Output, Prepared, Role, SettingError,
    StageError, StageType, StatefulProcessor,
};

use super::connection::HubLogin;
use super::hub::{Called, Hub};
use super::journal::Journal;
use super::order::{Order, OrderForm};
use super::plan::{self, Plan};
use super::report::Report;
use super::task::Task;

/// Starts jobs on a Millrace hub for each record, and adds their results to it.
///
/// Their IDs, their results and `success` go under `/orchestratorTasks/` and the task's name. Records take their turns,
/// and a stop waits for the jobs of those in hand. A record that comes again after a crash does not start its jobs
/// again. A preview finds the jobs, and starts none.
#[derive(Form)]
pub struct StartJobs {
    #[setting(flatten)]
    task: Task,
    /// Does as Data Collector does: starts the jobs of a batch's records side by side, and passes on only the first of
    /// those records, with the results of them all.
    #[setting(advanced)]
    one_record_per_batch: bool,
}

impl StageType for StartJobs {
    const ABOUT: About = About {
        stage_type: "start_jobs",
        label: "Start Jobs",
        role: Role::Processor,
        library: super::LIBRARY,
        icon: icondata_lu::LuWorkflow,
        streamsets: &["com_streamsets_pipeline_stage_processor_startJob_StartJobDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Run an instance of a template for each region (the record is shown in part)",
        settings: r#"
url: https://hub.example.com
token: ${credential:get('', '', 'hub')}
task_name: load
start: template
template: Load a region
instances: '[{"REGION": "${record:value(''/region'')}"}]'"#,
        input: r#"{"region": "east"}"#,
        outputs: &[r#"{"region": "east", "orchestratorTasks": {"load": {"success": true}}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<HubLogin>())
    }

    fn translate(from: &mut Translation) {
        Task::translate(from);
        from.set("one_record_per_batch", true);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        self.task.check_address()?;
        let forms = OrderForm::all_of(&self.task, &context.environment)?;
        Ok(Logic::StatefulProcessor(Box::new(Starter {
            settings: self,
            forms,
            context: context.clone(),
            journal: None,
        })))
    }
}

struct Starter {
    settings: StartJobs,
    forms: Vec<OrderForm>,
    context: Context,
    /// A preview has none.
    journal: Option<Journal>,
}

impl Checkpointed for Starter {
    fn check(&self) -> Result<(), SettingError> {
        plan::check(&self.forms, &self.settings.task.hub(Waiter::until_stop(&self.context))?)
    }

    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        self.journal = (!self.context.is_preview).then(|| Journal::restore(state, &self.context)).transpose()?;
        Ok(())
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        Ok(Prepared { state: self.journal.as_mut().map(Journal::prepare).unwrap_or_default(), flush: None })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        self.journal.iter_mut().for_each(Journal::commit);
        Ok(())
    }
}

impl StatefulProcessor for Starter {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let hub = self.settings.task.hub(Waiter::until_halt(&self.context))?;
        let mut gathered: Option<(Record, Vec<Order>)> = None;
        for record in records {
            let orders: Result<Vec<_>, RecordError> = self.forms.iter().map(|form| form.fill(&record)).collect();
            match (orders, &mut gathered) {
                (Err(error), _) => output.reject(record, error),
                (Ok(orders), Some((_, all))) => all.extend(orders),
                (Ok(orders), None) if self.settings.one_record_per_batch => gathered = Some((record, orders)),
                (Ok(orders), None) => self.serve(record, &orders, &hub, output)?,
            }
        }
        gathered.map_or(Ok(()), |(first, orders)| self.serve(first, &orders, &hub, output))
    }
}

impl Starter {
    fn serve(&mut self, record: Record, orders: &[Order], hub: &Hub, output: &mut Output) -> Result<(), StageError> {
        let (task, is_preview) = (&self.settings.task, self.context.is_preview);
        let plans = orders.iter().map(|order| {
            let make = || Plan::make(order, task, hub, is_preview);
            self.journal.as_mut().map_or_else(make, |journal| journal.plan_for(&order.digest, make))
        });
        let mut plans: Vec<_> = plans.collect::<Called<_>>()?;
        if let Some(journal) = &self.journal {
            self.context.permit.check()?;
            journal.save()?;
            plan::carry_out(&mut plans, orders, task, hub)?;
        }
        let mut report = Report::default();
        while !report.look(&plans, task, hub, is_preview)? {
            hub.waiter.pause(task.poll())?;
        }
        report.hand_on(record, &plans, task, &self.context.log, output);
        Ok(())
    }
}
