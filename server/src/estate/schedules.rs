//! The step for a schedule.

use millrace_protocol::estate::{EstateAction, EstateKey, EstateKind, ScheduleSpec};
use millrace_protocol::{
    ListQuery, Named, NewSchedule, Permission, Role, Schedule, ScheduleStatus, SequenceQuery, Subject,
};

use super::applying::Applying;
use super::differences;
use super::holdings::every_page;
use super::outcome::{Halt, Outcome, Stepped};
use crate::error::Result;
use crate::store::Tx;
use crate::{access, reports, schedules, sequences, text};

impl Applying<'_> {
    pub async fn schedule(&self, key: &EstateKey, spec: &ScheduleSpec) -> Stepped {
        let (tx, held) = (self.tx, self.held.ids.get(key).map(|id| &self.held.schedules[id]));
        let target = self.target(spec, held).await?;
        let (name, namesake) = (text::name("name", &spec.name)?, spec.namesake.filter(|number| *number > 1));
        let wanted =
            ScheduleSpec { name: name.clone(), target: spec.target.trim().to_owned(), namesake, ..spec.clone() };
        let new = NewSchedule { name, action: spec.action, target, timing: spec.timing(), missed: spec.missed };
        let mut outcome = Outcome { uses: vec![new.target.clone()], ..Outcome::default() };

        let Some(held) = held else {
            tx.rights().await?.require(Role::SchedulerOperator)?;
            let id = schedules::create(tx, &new).await?.id;
            schedules::set_paused(tx, &id, spec.paused).await?;
            let notes = Vec::from_iter((!spec.paused).then(|| "It is in force at once, with your rights.".to_owned()));
            let differences = differences::of_specs(None, &wanted);
            return Ok(Outcome { id, action: EstateAction::Create, differences, notes, ..outcome });
        };
        let mut before = self.held.schedule_spec(held);
        let is_edited =
            ScheduleSpec { paused: before.paused, ..wanted.clone() } != before || new.target != held.target.id;
        let mut status = held.status;
        if is_edited {
            access::require(tx, Subject::Schedule, &held.id, Permission::Write).await?;
            status = schedules::edit(tx, &held.id, &new).await?.status;
            outcome.notes.push("From now on it acts with your rights.".to_owned());
        }
        // One that has ended is neither paused nor running.
        before.paused = if status == ScheduleStatus::Ended { spec.paused } else { status == ScheduleStatus::Paused };
        if before.paused != spec.paused {
            access::require(tx, Subject::Schedule, &held.id, Permission::Execute).await?;
            schedules::set_paused(tx, &held.id, spec.paused).await?;
        }
        if is_edited || before.paused != spec.paused {
            (outcome.action, outcome.differences) =
                (EstateAction::Change, differences::of_specs(Some(&before), &wanted));
        }
        Ok(Outcome { id: held.id.clone(), ..outcome })
    }

    async fn target(&self, spec: &ScheduleSpec, held: Option<&Schedule>) -> Stepped<String> {
        let (subject, name) = (spec.action.subject(), spec.target.trim());
        let job = EstateKey::new(EstateKind::Job, name, spec.namesake.unwrap_or(1));
        // A target that no estate holds may have namesakes, or not be shared.
        if let Some(held) = held.filter(|held| held.action.subject() == subject && held.target.name == name)
            && !self.held.keys.contains_key(&held.target.id)
        {
            return Ok(held.target.id.clone());
        }
        let mut others = match subject {
            Subject::Job => self.held.attached.clone(),
            _ => sequences_or_reports(self.tx, subject, name).await?,
        };
        others.retain(|other| other.name == name);
        let is_in_estate = self.contents.things.contains_key(&job) || self.held.ids.contains_key(&job);
        match others.as_slice() {
            _ if subject == Subject::Job && (is_in_estate || others.is_empty()) => self.id_of(&job, "target").cloned(),
            [only] => Ok(only.id.clone()),
            [] => {
                Err(Halt::at("target", format!("The hub has no {} “{name}” for you. Create it there.", subject.noun())))
            }
            _ => Err(Halt::at(
                "target",
                format!("The hub has more than one {} “{name}”. Rename the others.", subject.noun()),
            )),
        }
    }
}

async fn sequences_or_reports(tx: &Tx, subject: Subject, name: &str) -> Result<Vec<Named>> {
    let search = || Some(name.to_owned());
    if subject == Subject::Report {
        let page =
            |offset, limit| async move { reports::list(tx, &ListQuery { search: search(), offset, limit }).await };
        return Ok(every_page(page).await?.into_iter().map(|it| Named { id: it.id, name: it.name }).collect());
    }
    let page = |offset, limit| async move {
        sequences::list(tx, &SequenceQuery { search: search(), offset, limit, ..Default::default() }).await
    };
    Ok(every_page(page).await?.into_iter().map(|it| Named { id: it.id, name: it.name }).collect())
}
