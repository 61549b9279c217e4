//! How a map's jobs stand, and how fast records move.

use std::collections::BTreeMap;

use icondata_lu::LuCircleArrowUp;
use leptos::prelude::*;
use millrace_protocol::{
    ChartUnit, Counts, InstanceState, JobHealth, MapLink, Pace, ProblemKind, StageCounts, Subject, Topology, Totals,
};

use super::sheet::version_of;
use crate::api::{self, Live, Remote};
use crate::charts::reading;
use crate::jobs::{StatusBadge, is_busy};
use crate::kit::{Badge, Icon, Tone};

#[derive(Clone, Copy)]
pub struct Health {
    pub jobs: Remote<Vec<JobHealth>>,
    /// By job.
    paces: RwSignal<BTreeMap<String, Pace>>,
}

impl Health {
    pub fn of(topology: Memo<Topology>) -> Self {
        let (live, paces) = (Live::expect(), RwSignal::new(BTreeMap::<_, Pace>::new()));
        let shown =
            Memo::new(move |_| topology.with(|it| (it.summary.id.clone(), version_of(it), it.summary.revision)));
        let jobs = Remote::new(move || {
            [Subject::Job, Subject::Pipeline, Subject::Sla].into_iter().for_each(|subject| live.track(subject));
            let (id, version, _) = shown.get();
            api::topologies::health(&id, version)
        });
        // Counts change with no event.
        jobs.poll_while(move || jobs.with(|all| all.iter().any(|one| is_busy(&one.job))) == Some(true));
        Effect::new(move || {
            let mut paces = paces.write();
            jobs.with(|all| all.iter().for_each(|one| paces.entry(one.job.id.clone()).or_default().note(&one.metrics)));
        });
        Self { jobs, paces }
    }

    pub fn with<R>(self, job: &str, read: impl FnOnce(&JobHealth) -> R) -> Option<R> {
        self.jobs.with(|all| all.iter().find(|one| one.job.id == job).map(read)).flatten()
    }

    /// Each job's totals, as if it were a stage.
    pub fn counts(self) -> Counts {
        let of_job = |JobHealth { job, .. }: &JobHealth| {
            let Totals { input, output, error } = job.records;
            (job.id.clone(), StageCounts { input, output, error, ..StageCounts::default() })
        };
        Counts {
            stages: self.jobs.with(|all| all.iter().map(of_job).collect()).unwrap_or_default(),
            ..Counts::default()
        }
    }

    /// None unless the job is running and in touch.
    pub fn rate(self, job: &str, count: &dyn Fn(&Counts) -> u64) -> Option<f64> {
        let at_work = self.with(job, |JobHealth { job, .. }| {
            let heard = job
                .instances
                .iter()
                .filter(|one| one.problem.as_ref().is_none_or(|it| it.kind != ProblemKind::EngineAway));
            heard.filter(|one| one.state == InstanceState::Running).map(|one| one.number).collect::<Vec<_>>()
        })?;
        self.paces.read().get(job)?.rate(&at_work, count).filter(|_| self.jobs.error.read().is_none())
    }

    /// How many records the link's stages have passed in the run, and how many they pass each second.
    pub fn traffic(self, link: &MapLink) -> Option<(u64, Option<f64>)> {
        let set_based = |id| Some((id, self.with(id, |one| one.job.engine_type.is_set_based())?));
        let (job, is_set_based) = set_based(&link.from).or_else(|| set_based(&link.to))?;
        let passed = |stage: &StageCounts| if is_set_based { stage.input.max(stage.output) } else { stage.output };
        let count = |counts: &Counts| link.stages.iter().filter_map(|id| counts.stages.get(id)).map(passed).sum();
        let total = self.with(job, |one| count(&one.metrics.counts)).filter(|_| !link.stages.is_empty())?;
        Some((total, self.rate(job, &count)))
    }

    /// A job's status, and whether it breaches a data SLA or has a newer version.
    pub fn marks(self, job: String) -> AnyView {
        let own = Memo::new(move |_| self.with(&job, |one| (one.job.clone(), one.is_breached)));
        let look = Memo::new(move |_| {
            own.read()
                .as_ref()
                .map(|(job, is_breached)| (*is_breached, job.newer_version.clone().map(|newer| newer.name)))
        });
        let marks = move || {
            let ((is_breached, newer), (first, _)) = (look.get()?, own.get_untracked()?);
            let job = Signal::derive(move || own.get().map_or_else(|| first.clone(), |(job, _)| job));
            let newer = newer.map(|number| {
                let title = format!("Its pipeline has a newer version, v{number}.");
                view! { <span class="badge tone-accent" title=title><Icon icon=LuCircleArrowUp />"v" {number}</span> }
            });
            let breach = is_breached.then(|| view! { <Badge tone=Tone::Danger>"SLA breach"</Badge> });
            Some(view! { <StatusBadge job />{breach}{newer} })
        };
        view! { <span class="job-marks">{marks}</span> }.into_any()
    }
}

pub fn per_second(rate: f64) -> String {
    reading(ChartUnit::PerSecond, rate)
}
