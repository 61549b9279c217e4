//! Answering an agent's report: the engines are drained and removed to match, and the agent gets its orders.

use millrace_protocol::{
    AgentOrders, AgentProfile, AgentReport, Engine, EngineSettings, Observation, ObservedPod, Presence, Subject,
    Workload,
};
use sea_orm::ActiveValue::Set;

use super::agents::{self, Sighting};
use super::credentials::{AgentCaller, deployment_token};
use super::entities::{agent, deployment};
use super::rollout::{Rollout, Target};
use super::seats::{self, Seat};
use super::spec;
use crate::error::Result;
use crate::store::{Tx, decode};
use crate::{Hub, engines, events, text};

const MAX_TROUBLE_CHARS: usize = 1_000;
/// How long a Pod has to register with the token that it was given.
const REGISTERING_MILLIS: i64 = 60_000;

/// Most reports change nothing, and then cost neither a write nor the turn.
pub async fn answer(hub: &Hub, caller: &AgentCaller, report: AgentReport) -> Result<AgentOrders> {
    let report = tamed(report);
    let survey = Survey::take(&hub.store.read(&caller.actor).await?, &caller.agent, &report).await?;
    if !survey.sighting.needs_saving && survey.decisions.iter().all(Decision::is_idle) {
        return survey.orders(hub);
    }
    let apply = async |tx: &Tx| {
        tx.take_turn().await?;
        let survey = Survey::take(tx, &caller.agent, &report).await?;
        let orders = survey.orders(hub)?;
        for decision in &survey.decisions {
            decision.apply(tx, hub).await?;
        }
        survey.sighting.save(tx, &caller.agent).await?;
        Ok(orders)
    };
    hub.store.write(&caller.actor, apply).await
}

struct Survey {
    agent: agent::Model,
    sighting: Sighting,
    decisions: Vec<Decision>,
}

impl Survey {
    async fn take(tx: &Tx, id: &str, report: &AgentReport) -> Result<Self> {
        let agent = agents::find(tx, id).await?;
        let sighting = Sighting::new(tx, &agent, &report.instance, &report.profile)?;
        let mut decisions = Vec::new();
        for row in agents::deployments(tx, id).await? {
            // An agent that cannot see its Pods has not said that there are none.
            let seen = report.deployments.get(&row.id).cloned().unwrap_or_default();
            decisions.push(Decision::make(tx, row, report.profile.trouble.is_none().then_some(seen)).await?);
        }
        Ok(Self { agent, sighting, decisions })
    }

    fn orders(&self, hub: &Hub) -> Result<AgentOrders> {
        let mut workloads = Vec::new();
        for Decision { row, rollout, .. } in &self.decisions {
            for Target { revision, spec, replicas, dismissed } in rollout.targets() {
                workloads.push(Workload {
                    name: format!("{}-{revision}", row.stem),
                    deployment: row.id.clone(),
                    revision,
                    spec: spec.clone(),
                    pod_override: spec::parse_override(&spec.pod_override)?,
                    token: deployment_token(hub, &self.agent, row),
                    replicas,
                    dismissed,
                });
            }
        }
        Ok(AgentOrders { agent: self.agent.id.clone(), workloads })
    }
}

/// What a report means for one deployment.
struct Decision {
    row: deployment::Model,
    rollout: Rollout,
    has_changed: bool,
    /// The engines that begin or cease to be drained, with their new settings.
    configured: Vec<(String, EngineSettings)>,
    vacated: Vec<Seat>,
}

impl Decision {
    async fn make(tx: &Tx, row: deployment::Model, seen: Option<Observation>) -> Result<Self> {
        let before: Rollout = decode(&row.rollout)?;
        let (mut rollout, mut configured, mut vacated) = (before.clone(), Vec::new(), Vec::new());
        let Some(seen) = seen else { return Ok(Self { row, rollout, has_changed: false, configured, vacated }) };
        let seats = seats::of(tx, &row.id).await?;
        let seated = seats::engines_in(&seats);
        rollout.observe(seen, &seated);
        for seat in seats {
            let pod = &seat.row.pod;
            let Some(Engine { id, presence, settings, .. }) = &seat.engine else {
                vacated.extend((tx.now - seat.row.created_at > REGISTERING_MILLIS).then_some(seat));
                continue;
            };
            if !rollout.has_pod(pod) || seated[pod].id != *id {
                // Its process may outlive its Pod's record, as on a node that is cut off.
                vacated.extend((*presence == Presence::Lost).then_some(seat));
                continue;
            }
            // An engine that an operator drains is left as they have set it.
            let draining = rollout.is_leaving(pod);
            if settings.draining != draining && (draining || before.is_leaving(pod)) {
                configured.push((id.clone(), EngineSettings { draining, ..settings.clone() }));
            }
        }
        Ok(Self { row, has_changed: rollout != before, rollout, configured, vacated })
    }

    fn is_idle(&self) -> bool {
        !self.has_changed && self.configured.is_empty() && self.vacated.is_empty()
    }

    async fn apply(&self, tx: &Tx, hub: &Hub) -> Result<()> {
        if self.is_idle() {
            return Ok(());
        }
        let values = deployment::ActiveModel { rollout: Set(tx.encode(&self.rollout)?), ..Default::default() };
        tx.update(&self.row.id, values).exec(tx).await?;
        engines::configure_all(tx, hub, &self.configured).await?;
        for seat in &self.vacated {
            seat.vacate(tx, hub).await?;
        }
        events::signal(tx, Subject::Deployment, &self.row.id, "observed").await
    }
}

/// Kubernetes' words cannot be refused, so they are made fit to store.
fn tamed(mut report: AgentReport) -> AgentReport {
    let line = |text: &mut String| *text = text::tamed_within(text, text::MAX_NAME_CHARS);
    let reason = |text: &mut Option<String>| *text = text.as_ref().map(|it| text::tamed_within(it, MAX_TROUBLE_CHARS));
    let AgentProfile { version, namespace, trouble } = &mut report.profile;
    [version, namespace].into_iter().for_each(line);
    reason(trouble);
    for Observation { pods, trouble } in report.deployments.values_mut() {
        reason(trouble);
        for ObservedPod { name, trouble, .. } in pods {
            line(name);
            reason(trouble);
        }
    }
    report
}
