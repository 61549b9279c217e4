//! Which of a deployment's Pods stay, which are drained and which may go. It has no IO.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use millrace_protocol::{
    DeploymentPod, DeploymentStatus, EngineSpec, Observation, ObservedPod, PodEngine, PodState, Presence,
};
use serde::{Deserialize, Serialize};

/// By the name of their Pod.
pub type Engines = BTreeMap<String, PodEngine>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rollout {
    pub is_started: bool,
    pub count: u32,
    pub revision: u32,
    pub spec: EngineSpec,
    /// The earlier revisions that still have Pods.
    former: BTreeMap<u32, EngineSpec>,
    /// The agent's last word.
    pub seen: Observation,
    /// The Pods that go once they hold no job.
    draining: BTreeSet<String>,
    /// Those that the agent has been told to remove, which cannot be taken back.
    dismissed: BTreeSet<String>,
}

/// What the agent should have of one revision.
pub struct Target<'a> {
    pub revision: u32,
    pub spec: &'a EngineSpec,
    pub replicas: u32,
    pub dismissed: BTreeSet<String>,
}

impl Rollout {
    pub fn new(count: u32, spec: EngineSpec) -> Self {
        Self { count, spec, revision: 1, ..Self::default() }
    }

    /// Tells whether that is a new revision.
    pub fn upgrade(&mut self, spec: EngineSpec) -> bool {
        let is_new = spec != self.spec;
        if is_new {
            self.former.insert(self.revision, std::mem::replace(&mut self.spec, spec));
            self.revision += 1;
            self.forget_spent_revisions();
        }
        is_new
    }

    /// Takes the agent's word, and decides anew.
    pub fn observe(&mut self, seen: Observation, engines: &Engines) {
        self.dismissed.retain(|name| seen.pods.iter().any(|pod| pod.name == *name));
        self.seen = seen;
        self.forget_spent_revisions();
        self.choose_leavers(engines);
        let is_idle = |name: &String| engines.get(name).is_none_or(|engine| engine.active_jobs == 0);
        self.dismissed.extend(self.draining.extract_if(.., is_idle));
    }

    /// Gives up waiting for jobs.
    pub fn force(&mut self, engines: &Engines) {
        self.choose_leavers(engines);
        self.dismissed.append(&mut self.draining);
    }

    /// Whether its engine should take no jobs.
    pub fn is_leaving(&self, pod: &str) -> bool {
        self.draining.contains(pod) || self.dismissed.contains(pod)
    }

    pub fn has_pod(&self, name: &str) -> bool {
        self.seen.pods.iter().any(|pod| pod.name == name)
    }

    pub fn is_at_rest(&self) -> bool {
        !self.is_started && self.seen.pods.is_empty()
    }

    pub fn targets(&self) -> Vec<Target<'_>> {
        let target = |(&revision, spec)| {
            let pods = || self.seen.pods.iter().filter(|pod| pod.revision == revision);
            let staying = pods().filter(|pod| self.is_live(pod)).count() as u32;
            let replicas = if revision == self.revision { staying.max(self.wanted()) } else { staying };
            let dismissed = pods().map(|pod| pod.name.clone()).filter(|name| self.dismissed.contains(name)).collect();
            (replicas > 0).then_some(Target { revision, spec, replicas, dismissed })
        };
        self.former.iter().chain([(&self.revision, &self.spec)]).filter_map(target).collect()
    }

    pub fn pods(&self, engines: &Engines) -> Vec<DeploymentPod> {
        let describe = |pod: &ObservedPod| DeploymentPod {
            name: pod.name.clone(),
            revision: pod.revision,
            state: self.state_of(pod, engines),
            trouble: pod.trouble.clone(),
            engine: engines.get(&pod.name).cloned(),
        };
        self.seen.pods.iter().map(describe).collect()
    }

    pub fn status(&self, engines: &Engines) -> DeploymentStatus {
        let pods = &self.seen.pods;
        let is_tidy = engines.keys().all(|pod| self.has_pod(pod));
        let all_run = pods.iter().all(|pod| self.state_of(pod, engines) == PodState::Running);
        match self.is_started {
            false if pods.is_empty() && is_tidy => DeploymentStatus::Stopped,
            false => DeploymentStatus::Stopping,
            true if pods.iter().any(|pod| pod.revision != self.revision) => DeploymentStatus::Upgrading,
            true if pods.len() == self.count as usize && all_run && is_tidy => DeploymentStatus::Running,
            true => DeploymentStatus::Scaling,
        }
    }

    /// An earlier revision stands in for as many engines as the new one has not brought online, so a bad image costs
    /// nothing.
    fn choose_leavers(&mut self, engines: &Engines) {
        // Ids sort by age.
        let busiest_then_oldest =
            |pod: &ObservedPod| engines.get(&pod.name).map(|it| (Reverse(it.active_jobs), &it.id));
        let mut live: Vec<_> = self.seen.pods.iter().filter(|pod| self.is_live(pod)).collect();
        // The most worth keeping come first. Kubernetes too removes those that do not run before any other.
        live.sort_by_key(|pod| (!is_online(pod, engines), self.draining.contains(&pod.name), busiest_then_oldest(pod)));
        let (mut current, earlier): (Vec<_>, Vec<_>) = live.into_iter().partition(|pod| pod.revision == self.revision);
        let surplus = current.split_off(current.len().min(self.wanted() as usize));
        let lacking = self.wanted() as usize - current.iter().filter(|pod| is_online(pod, engines)).count();
        // One that cannot start stands in for nothing, and may hold the room that its successor needs.
        let (broken, sound): (Vec<_>, Vec<_>) =
            earlier.into_iter().partition(|pod| pod.trouble.is_some() && !is_online(pod, engines));
        let leavers = surplus.into_iter().chain(broken).chain(sound.into_iter().skip(lacking));
        self.draining = leavers.map(|pod| pod.name.clone()).collect();
    }

    fn state_of(&self, pod: &ObservedPod, engines: &Engines) -> PodState {
        match () {
            () if !self.is_live(pod) => PodState::Leaving,
            () if self.draining.contains(&pod.name) => PodState::Draining,
            () if is_online(pod, engines) => PodState::Running,
            () => PodState::Starting,
        }
    }

    fn is_live(&self, pod: &ObservedPod) -> bool {
        !pod.is_terminating && !self.dismissed.contains(&pod.name)
    }

    fn wanted(&self) -> u32 {
        if self.is_started { self.count } else { 0 }
    }

    fn forget_spent_revisions(&mut self) {
        self.former.retain(|revision, _| self.seen.pods.iter().any(|pod| pod.revision == *revision));
    }
}

fn is_online(pod: &ObservedPod, engines: &Engines) -> bool {
    engines.get(&pod.name).is_some_and(|engine| engine.presence == Presence::Online)
}
