//! What passes between a hub and an engine that it has admitted.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use millrace_protocol::link::{FromEngine, FromHub, Report, RunState, Welcome};
use millrace_protocol::{Change, Subject};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::SILENCE;
use crate::alerts::Informant;
use crate::engines::leases::{Denial, Lease};
use crate::engines::renewals::Renewal;
use crate::error::{Error, Result};
use crate::events::{Follower, Topic};
use crate::http::Socket;
use crate::security::EngineCaller;
use crate::store::{Actor, is_id};
use crate::{Hub, jobs};

/// Why a step of the conversation was not completed.
enum Break {
    /// The database failed, which the link outlives. The engine's next report makes up for the step.
    Setback(Error),
    Denied(Denial),
    Closed,
}

impl From<Error> for Break {
    fn from(error: Error) -> Self {
        Self::Setback(error)
    }
}

pub struct Conversation<'a> {
    hub: &'a Hub,
    actor: &'a Actor,
    lease: &'a Lease,
    socket: &'a mut Socket,
    /// The events of the engine, of its token, and of the jobs of which it keeps something.
    events: Follower,
    origins: watch::Receiver<Vec<String>>,
    /// What the engine was last told to hold.
    sent: Option<Vec<jobs::Duty>>,
    /// The run, epoch and kind of state of each entry in its last report.
    states: Vec<(String, i64, Discriminant<RunState>)>,
    /// Jobs of which it keeps something, and which may have been deleted.
    doubtful: BTreeSet<String>,
    informant: Informant,
    is_set_back: bool,
}

impl<'a> Conversation<'a> {
    /// Talks until the link ends. A refusal is for the engine to hear.
    pub async fn hold(hub: &'a Hub, caller: &'a EngineCaller, lease: &'a Lease, socket: &'a mut Socket) -> Result<()> {
        let mut events = hub.feed.follower();
        events.follow(Topic::Thing(lease.engine.clone()));
        events.follow(Topic::Thing(caller.token_id.clone()));
        let mut conversation = Self {
            hub,
            actor: &caller.actor,
            lease,
            socket,
            events,
            origins: hub.peers.origins(),
            sent: None,
            states: Vec::new(),
            doubtful: BTreeSet::new(),
            informant: Informant::new(&lease.engine),
            is_set_back: false,
        };
        match conversation.converse().await {
            Ok(()) | Err(Break::Closed | Break::Denied(Denial::Lapsed | Denial::Contested)) => Ok(()),
            Err(Break::Denied(Denial::Refused(reason))) => Err(Error::forbidden(reason)),
            Err(Break::Setback(error)) => Err(Error::internal(error)),
        }
    }

    async fn converse(&mut self) -> Result<(), Break> {
        self.welcome().await?;
        self.send_wanted().await?;
        let mut deadline = Instant::now() + SILENCE;
        loop {
            let step = tokio::select! {
                heard = timeout_at(deadline, self.socket.receive()) => {
                    let Ok(Some(text)) = heard else { return Ok(()) };
                    let message = serde_json::from_str(&text).map_err(|error| {
                        Error::internal(format!("the engine's message is unreadable at character {}", error.column()))
                    })?;
                    let step = self.hear(message).await;
                    deadline = Instant::now() + SILENCE;
                    step
                }
                Some(changes) = self.events.next() => self.notice(changes).await,
                Ok(()) = self.origins.changed() => self.welcome().await,
            };
            match step {
                Ok(()) => self.is_set_back = false,
                Err(Break::Denied(Denial::Contested)) => {}
                Err(Break::Setback(error)) => {
                    if !std::mem::replace(&mut self.is_set_back, true) {
                        tracing::warn!(engine = self.lease.engine, %error, "cannot serve an engine for now");
                    }
                }
                Err(end) => return Err(end),
            }
        }
    }

    async fn hear(&mut self, message: FromEngine) -> Result<(), Break> {
        match message {
            FromEngine::Report(report) => self.store(report).await?,
            FromEngine::Keeping { jobs } => {
                for job in jobs.into_iter().filter(|job| is_id(job)) {
                    self.events.follow(Topic::Thing(job.clone()));
                    self.doubtful.insert(job);
                }
            }
            FromEngine::Logs { lines } => self.hub.logs.accept(&self.actor.organization, &self.lease.engine, lines),
            FromEngine::Queries { queries } => self.hub.logs.queries.accept(&self.actor.organization, queries),
            FromEngine::Troubles(troubles) => self.informant.hear(troubles),
            FromEngine::Hello { .. } => return Err(Break::Closed),
        }
        self.settle_alerts().await?;
        self.send_forget().await
    }

    async fn notice(&mut self, changes: Vec<Change>) -> Result<(), Break> {
        let is_concerned = changes.iter().any(|change| !matches!(change.subject, Subject::Job | Subject::Alert));
        if changes.iter().any(|change| change.subject == Subject::Alert) {
            self.informant.look_again();
        }
        let is_deletion = |change: &Change| change.subject == Subject::Job && change.action == "deleted";
        self.doubtful.extend(changes.into_iter().filter(is_deletion).map(|change| change.id));
        if is_concerned {
            self.send_wanted().await?;
        }
        self.settle_alerts().await?;
        self.send_forget().await
    }

    async fn store(&mut self, report: Report) -> Result<(), Break> {
        let states = report.runs.iter().map(|run| (run.run.clone(), run.epoch, discriminant(&run.state))).collect();
        let has_news = std::mem::replace(&mut self.states, states) != self.states;
        let (renewal, is_last, organization) = (report.renewal, report.is_last, self.actor.organization.clone());
        let entry = Renewal { organization, lease: self.lease.clone(), report, has_news };
        let duties = self.hub.intake.renewals.submit(entry).await.ok_or(Break::Closed)??.map_err(Break::Denied)?;
        // The renewal lets the engine go on with what it was last told, so that must not be out of date.
        if !is_last && self.sent.as_ref() != Some(&duties) {
            self.send_wanted().await?;
        }
        self.send(FromHub::Renewed { renewal }).await?;
        if is_last { Err(Break::Closed) } else { Ok(()) }
    }

    async fn welcome(&mut self) -> Result<(), Break> {
        let now = self.hub.store.now().await?;
        let origins = self.origins.borrow_and_update().clone();
        let (engine, ticket_key) = (self.lease.engine.clone(), self.hub.keys.public_key());
        self.send(FromHub::Welcome(Welcome { engine, ticket_key, origins, now })).await
    }

    /// Tells the engine what to hold, if that has changed.
    async fn send_wanted(&mut self) -> Result<(), Break> {
        let tx = self.hub.store.read(self.actor).await?;
        if let Some(denial) = self.lease.denial(&tx).await? {
            return Err(Break::Denied(denial));
        }
        if let Some(sent) = &self.sent
            && *sent == jobs::duties(&tx, &self.lease.engine).await?
        {
            return Ok(());
        }
        let (duties, assignments) = jobs::assignments(&tx, &self.lease.engine).await?;
        drop(tx);
        self.sent = Some(duties);
        for assignment in &assignments {
            self.events.follow(Topic::Thing(assignment.job.clone()));
        }
        self.send(FromHub::Wanted { assignments }).await
    }

    async fn settle_alerts(&mut self) -> Result<(), Break> {
        let alerts = self.informant.settle(self.hub, self.actor).await?;
        if alerts.is_empty() { Ok(()) } else { self.send(FromHub::Acknowledged { alerts }).await }
    }

    async fn send_forget(&mut self) -> Result<(), Break> {
        if self.doubtful.is_empty() {
            return Ok(());
        }
        let existing = jobs::existing(&self.hub.store.read(self.actor).await?, self.doubtful.clone()).await?;
        let jobs: Vec<_> = std::mem::take(&mut self.doubtful).difference(&existing).cloned().collect();
        for job in &jobs {
            self.events.unfollow(&Topic::Thing(job.clone()));
        }
        if jobs.is_empty() { Ok(()) } else { self.send(FromHub::Forget { jobs }).await }
    }

    async fn send(&mut self, message: FromHub) -> Result<(), Break> {
        self.socket.send(&message).await.map_err(|_| Break::Closed)
    }
}
