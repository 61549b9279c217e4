//! Going through an estate, each thing after those that it needs. A step that is refused is undone, and the rest go on,
//! so that one plan tells of every problem.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use millrace_model::closest;
use millrace_protocol::Role;
use millrace_protocol::estate::{EstateAction, EstateKey, EstatePlan, EstateStep, EstateWish};
use serde_json::json;

use super::contents::{Contents, Thing};
use super::holdings::Holdings;
use super::outcome::{Halt, Outcome, Stepped};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, jobs, text};

/// Engines cannot renew their leases while the turn is taken. Past this, they might soon stop their failover jobs.
const LONGEST_TURN: Duration = Duration::from_secs(5);

pub struct Applying<'a> {
    pub tx: &'a Tx,
    pub hub: &'a Hub,
    pub wish: &'a EstateWish,
    /// As the hub was before the first step.
    pub held: Holdings,
    pub contents: Contents<'a>,
    /// The id of each thing that has been dealt with, unless it was refused.
    placed: BTreeMap<EstateKey, Option<String>>,
}

/// The caller commits only a plan that refuses nothing.
pub async fn carry_out(tx: &Tx, hub: &Hub, wish: &EstateWish) -> Result<EstatePlan> {
    text::prose("message", &wish.message)?;
    // Even a plan makes the organization wait, so it is not for those who could change nothing.
    let rights = tx.rights().await?;
    if !rights.has(Role::JobOperator) && !rights.has(Role::SchedulerOperator) {
        rights.require(Role::PipelineEditor)?;
    }
    tx.take_turn().await?;
    let began = Instant::now();
    let deadline = jobs::any_under_lease(tx).await?.then_some(began + LONGEST_TURN);
    let held = Holdings::load(tx).await?;
    let contents = Contents::of(tx, &wish.estate, &held).await?;
    let keys = Vec::from_iter(contents.things.keys().cloned());
    let mut applying = Applying { tx, hub, wish, held, contents, placed: BTreeMap::new() };

    let (mut steps, mut used, mut published) = (Vec::new(), HashSet::new(), Vec::new());
    for key in keys {
        let (step, outcome) = attempt(tx, &key, deadline, applying.put(&key)).await?;
        used.extend(outcome.uses);
        published.extend(outcome.is_published.then(|| (steps.len(), outcome.id.clone())));
        applying.placed.insert(key, (step.action != EstateAction::Refused).then_some(outcome.id));
        steps.push(step);
    }
    // What a refused thing needs is not known.
    if wish.prune && applying.placed.values().all(Option::is_some) {
        for key in applying.unwanted(&used) {
            steps.push(attempt(tx, &key, deadline, applying.delete(&key)).await?.0);
        }
    }
    let stepped = steps.iter().map(|step| step.key.clone()).collect();
    for (at, pipeline) in published {
        steps[at].notes.extend(applying.left_behind(&pipeline, &stepped));
    }
    Ok(EstatePlan { fingerprint: applying.fingerprint(&steps), steps })
}

async fn attempt(
    tx: &Tx,
    key: &EstateKey,
    deadline: Option<Instant>,
    work: impl Future<Output = Stepped>,
) -> Result<(EstateStep, Outcome)> {
    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
        return Err(Error::too_large(format!(
            "This takes over {} s, which would pause the failover jobs that are running. Nothing was changed. \
             Apply a part at a time.",
            LONGEST_TURN.as_secs()
        )));
    }
    let mut problems = Vec::new();
    let noting_problems = async {
        work.await.map_err(|halt| match halt {
            Halt::Failure(error) => error,
            Halt::Problems(found) => {
                problems = found;
                Error::conflict("The step is refused.")
            }
        })
    };
    let refused = |_| Outcome { action: EstateAction::Refused, ..Outcome::default() };
    let mut outcome = tx.attempt(noting_problems).await?.unwrap_or_else(refused);
    let (differences, notes) = (std::mem::take(&mut outcome.differences), std::mem::take(&mut outcome.notes));
    Ok((EstateStep { key: key.clone(), action: outcome.action, differences, notes, problems }, outcome))
}

impl Applying<'_> {
    /// The id of a thing that another names at `place`. It is in the estate, or else on the hub alone.
    pub fn id_of(&self, key: &EstateKey, place: &str) -> Stepped<&String> {
        let problem = match (self.placed.get(key), self.held.ids.get(key)) {
            (Some(Some(id)), _) => return Ok(id),
            (Some(None), _) => format!("It waits for the {key}, which is refused."),
            (None, Some(id)) if key.namesake > 1 || self.held.namesakes(key).len() == 1 => return Ok(id),
            (None, Some(_)) => format!("The hub has more than one {key}, and the folder has none. Rename the others."),
            (None, None) => {
                let kin = self.placed.keys().chain(self.held.ids.keys()).filter(|other| other.kind == key.kind);
                let meant = closest(&key.name, kin.map(|other| other.name.as_str()));
                let hint = meant.map(|name| format!(" Did you mean “{name}”?")).unwrap_or_default();
                format!("There is no {key} in the folder, nor on the hub for you.{hint}")
            }
        };
        Err(Halt::at(place, problem))
    }

    async fn put(&self, key: &EstateKey) -> Stepped {
        self.check_namesakes(key)?;
        match &self.contents.things[key] {
            Thing::Pipeline(entry) => Box::pin(self.pipeline(key, &entry.spec)).await,
            Thing::Implied(spec) => Box::pin(self.pipeline(key, spec)).await,
            Thing::Job(entry) => Box::pin(self.job(key, entry)).await,
            Thing::Schedule(spec) => Box::pin(self.schedule(key, spec)).await,
        }
    }

    /// Namesakes are paired by age, which is safe only while none has come or gone.
    fn check_namesakes(&self, key: &EstateKey) -> Stepped<()> {
        let (given, held) = (self.contents.namesakes(key).len(), self.held.namesakes(key).len());
        let problem = if !(1..=given).contains(&(key.namesake as usize)) {
            format!("The folder has {given} of this name, so none can be number {}. Rename the file.", key.namesake)
        } else if held != 0 && held != given {
            format!(
                "The hub has {held} of this name and the folder has {given}, so which is which is not known. Give each a name of its own, or pull again."
            )
        } else {
            return Ok(());
        };
        Err(Halt::at("name", problem))
    }

    /// Nothing that a step creates is in it, since that gets another id each time.
    fn fingerprint(&self, steps: &[EstateStep]) -> String {
        let held = &self.held;
        let state = |id: &String| {
            let pipeline = held.pipelines.get(id).map(|it| (&it.current, it.revision, &it.labels));
            let job = held.jobs.get(id).map(|it| (&it.version, &it.spec));
            json!([id, pipeline, job, held.schedules.get(id).map(|it| held.schedule_spec(it))])
        };
        // An edit of a draft that the plan leaves alone changes nothing of the plan.
        let changing = steps.iter().filter(|step| step.action != EstateAction::Unchanged);
        let states: Vec<_> = changing.filter_map(|step| held.ids.get(&step.key)).map(state).collect();
        self.hub.keys.fingerprint(["plan", &json!([self.wish, steps, states]).to_string()])
    }
}
