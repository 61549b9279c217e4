//! The step for a job or a template.

use millrace_model::Pipeline;
use millrace_protocol::estate::{EstateAction, EstateEntry, EstateKey, EstateKind, JobSpec, SuppliedSecrets};
use millrace_protocol::{Job, JobAction, Named, NewJob, NewTemplate, Permission, Role, Subject};

use super::applying::Applying;
use super::holdings::HeldJob;
use super::outcome::{Halt, Outcome, Stepped, check_hidden, check_wanted, missing_secrets};
use super::portable::{logic, shown, shown_job};
use super::{differences, omissions};
use crate::error::{Error, Result};
use crate::jobs::{self, Plan};
use crate::pipelines::kept;
use crate::{access, templates, text};

/// A job as the hub has it, and the version that it is on.
type Before<'a> = (&'a HeldJob, Pipeline);

impl Applying<'_> {
    pub async fn job(&self, key: &EstateKey, EstateEntry { spec, secrets, .. }: &EstateEntry<JobSpec>) -> Stepped {
        let id = self.held.ids.get(key);
        let pipeline = self.id_of(&spec.pipeline_key(), "pipeline")?;
        let before = match id.map(|id| &self.held.jobs[id]) {
            Some(held) => Some((held, kept::version_document(self.tx, &held.version.id).await?)),
            None => None,
        };
        check_kind(key.kind, spec, before.as_ref().is_none_or(|(held, _)| held.pipeline == *pipeline))?;
        let plan = self.version_for(spec, pipeline, before.as_ref()).await?;
        let (after, Plan { version, document, .. }) = self.stored_job(spec, secrets, plan, before.as_ref()).await?;

        let mut outcome = Outcome { id: id.cloned().unwrap_or_default(), ..Outcome::default() };
        outcome.uses.push(pipeline.clone());
        if before.as_ref().is_some_and(|(held, _)| (&held.spec, &held.version) == (&after, &version)) {
            return Ok(outcome);
        }
        let look = shown_job(self.hub, &after, &document);
        check_hidden(secrets, spec, &look)?;
        let old_look = before.as_ref().map(|(held, document)| shown_job(self.hub, &held.spec, document));
        outcome.differences = differences::of_specs(old_look.as_ref(), &look);
        let held = before.map(|(held, _)| held);
        if let Some((held, old_look)) = held.zip(old_look.as_ref()) {
            outcome.differences.extend(differences::of_secrets([&held.spec, &after], [old_look, &look]));
        }
        if held.is_none_or(|held| held.version != version) {
            let [old, new] =
                [held.map(|held| &held.version), Some(&version)].map(|it| it.map(|it| format!("v{}", it.name)));
            outcome.differences.push(differences::one("version", old.as_deref(), new.as_deref()));
        }
        outcome.action = if held.is_some() { EstateAction::Change } else { EstateAction::Create };
        let (settings, JobSpec { name, parameters, static_parameters, archived, .. }) = (after.settings(), after);
        let (pipeline, version) = (pipeline.clone(), Some(version.id));
        (outcome.id, outcome.notes) = if key.kind == EstateKind::Job {
            self.save_job(id, &NewJob { name, pipeline, version, parameters, settings }).await?
        } else {
            let new = NewTemplate { name, pipeline, version, parameters, static_parameters, settings };
            self.save_template(id, &new, archived).await?
        };
        Ok(outcome)
    }

    /// A job stays on its version while nothing tells that from the one that is wanted.
    async fn version_for(&self, spec: &JobSpec, pipeline: &str, before: Option<&Before<'_>>) -> Stepped<Plan> {
        let plan = |version: Named, document| Plan { version, document, overrides: Default::default() };
        let Some(name) = &spec.version else {
            let current = Plan::of_version(self.tx, pipeline, None).await.map_err(|error| error.at("pipeline"))?;
            let was_current = self.held.pipelines.get(pipeline).and_then(|held| held.current.as_ref());
            if let Some((held, document)) = before.filter(|(held, _)| held.version != current.version)
                && was_current == Some(&current.version.id)
                && logic(&shown(self.tx, self.hub, document).await?)
                    == logic(&shown(self.tx, self.hub, &current.document).await?)
            {
                return Ok(plan(held.version.clone(), document.clone()));
            }
            return Ok(current);
        };
        let unknown = || {
            Halt::at("version", format!("The folder has no version `{name}`. Remove this line to use the current one."))
        };
        let wanted = self.wish.estate.versions.get(name).ok_or_else(unknown)?;
        let secrets = self.contents.secrets(&spec.pipeline_key());
        if let Some((held, document)) = before
            && self.fits(wanted, secrets, document).await?
        {
            return Ok(plan(held.version.clone(), document.clone()));
        }
        let found = self.version_like(pipeline, wanted, secrets).await?;
        let lacking = || Halt::at("version", "The hub has no such version. Apply this with its pipeline's file.");
        found.map(|(version, document)| plan(version, document)).ok_or_else(lacking)
    }

    /// The job as [`HeldJob::spec`] would have it.
    async fn stored_job(
        &self,
        spec: &JobSpec,
        secrets: &SuppliedSecrets,
        mut plan: Plan,
        before: Option<&Before<'_>>,
    ) -> Stepped<(JobSpec, Plan)> {
        check_wanted(secrets, &omissions::left_out(spec))?;
        let mut job = omissions::supply(spec, secrets)?;
        if let Some((held, document)) = before.filter(|_| omissions::has_any(&job)) {
            job = omissions::restore(&job, &shown_job(self.hub, &held.spec, document), &held.spec)?;
        }
        Halt::unless_none(missing_secrets(&job))?;
        // To check values takes the right to use their secrets, which one who changes nothing need not have.
        if before.is_none_or(|(held, _)| (&held.version, &held.spec.parameters) != (&plan.version, &job.parameters)) {
            plan = plan.with_values(self.tx, self.hub, &job.parameters).await.map_err(|error| match &error {
                Error::Refused(_, refusal) if refusal.field.is_none() => error.at("parameters"),
                _ => error,
            })?;
            job.parameters = plan.overrides.clone();
        }
        job.static_parameters.sort_by_key(|name| plan.document.parameters.get_index_of(name));
        job.static_parameters.dedup();
        let settings = jobs::checked_settings(&job.settings(), plan.document.engine)?;
        let EstateKey { name: pipeline, namesake, .. } = spec.pipeline_key();
        let (name, namesake) = (text::name("name", &job.name)?, (namesake > 1).then_some(namesake));
        Ok((JobSpec { name, pipeline, namesake, version: None, ..job }.with_settings(settings), plan))
    }

    /// Gives its id, and what comes of the change.
    async fn save_job(&self, id: Option<&String>, new: &NewJob) -> Result<(String, Vec<String>)> {
        let Some(id) = id else {
            self.tx.rights().await?.require(Role::JobOperator)?;
            return Ok((jobs::create(self.tx, self.hub, new).await?.id, Vec::new()));
        };
        access::require(self.tx, Subject::Job, id, Permission::Write).await?;
        let before = jobs::get(self.tx, id).await?;
        let note = match is_restarted(&before, &jobs::redefine(self.tx, self.hub, id, new).await?) {
            true => Some("It is running. It is stopped, and starts again from its offset with your rights."),
            false => before.offers(JobAction::Stop).then_some("It is running, and runs on."),
        };
        Ok((id.clone(), Vec::from_iter(note.map(str::to_owned))))
    }

    async fn save_template(
        &self,
        id: Option<&String>,
        new: &NewTemplate,
        archived: bool,
    ) -> Result<(String, Vec<String>)> {
        let (id, followers) = match id {
            Some(id) => {
                access::require(self.tx, Subject::Template, id, Permission::Write).await?;
                (id.clone(), templates::edit_at_once(self.tx, self.hub, id, new).await?)
            }
            None => {
                self.tx.rights().await?.require(Role::JobOperator)?;
                (templates::create(self.tx, self.hub, new).await?.id, Vec::new())
            }
        };
        templates::set_archived(self.tx, &id, archived).await?;
        let restarted = followers.iter().filter(|(before, after)| is_restarted(before, after)).count();
        let note = format!("Its attached instances follow it: {}, of which {restarted} start again.", followers.len());
        Ok((id, Vec::from_iter((!followers.is_empty()).then_some(note))))
    }
}

fn is_restarted(before: &Job, after: &Job) -> bool {
    before.offers(JobAction::Stop)
        && ((&before.version, &before.parameters) != (&after.version, &after.parameters)
            || before.settings.needs_restart_for(&after.settings))
}

fn check_kind(kind: EstateKind, spec: &JobSpec, keeps_pipeline: bool) -> Stepped<()> {
    let for_templates = [("static_parameters", !spec.static_parameters.is_empty()), ("archived", spec.archived)];
    if let Some((place, _)) = for_templates.iter().find(|(_, is_set)| *is_set && kind == EstateKind::Job) {
        return Err(Halt::at(place, "Only a template has this."));
    }
    let problem = format!("A {} keeps its pipeline. For another pipeline, give it a new name.", kind.noun());
    if keeps_pipeline { Ok(()) } else { Err(Halt::at("pipeline", problem)) }
}
