//! A job in memory, and writing back what has changed of it.

mod news;

use std::collections::{BTreeMap, BTreeSet};

use millrace_protocol::{JobSettings, Subject};
use sea_orm::ActiveValue::NotSet;
use sea_orm::{ActiveModelTrait, IntoActiveModel, Select};

use super::assignments::{self, Posting};
use super::course::Course;
use super::entities::job;
use super::plan::Plan;
use super::runs;
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id};
use crate::{Hub, access, events};

#[derive(Clone)]
pub struct Loaded {
    pub row: job::Model,
    pub settings: JobSettings,
    pub course: Course,
    /// As the database has them.
    stored: job::Model,
    postings: BTreeMap<u32, Posting>,
}

impl Loaded {
    /// An inactive job that has never run. The caller says what it is to run, and inserts it.
    pub fn new(tx: &Tx, pipeline: &str) -> Self {
        let row = job::Model {
            id: new_id(),
            organization_id: tx.organization(),
            pipeline_id: pipeline.to_owned(),
            parameters: "{}".to_owned(),
            created_at: tx.now,
            ..Default::default()
        };
        let (settings, course) = (JobSettings::default(), Course::new(tx.now));
        Self { stored: row.clone(), row, settings, course, postings: BTreeMap::new() }
    }

    pub fn from_row(row: job::Model) -> Result<Self> {
        let course: Course = decode(&row.course)?;
        let postings = Posting::all_of(&course);
        Ok(Self { settings: decode(&row.settings)?, course, postings, stored: row.clone(), row })
    }

    pub async fn find(tx: &Tx, id: &str) -> Result<Self> {
        Self::from_row(tx.get(job::Entity, id).await?.ok_or_else(|| Error::not_found("job"))?)
    }

    /// The job, to be changed, and the time of the change.
    pub async fn in_turn(tx: &Tx, id: &str) -> Result<(Self, i64)> {
        let now = tx.take_turn().await?;
        Ok((Self::find(tx, id).await?, now))
    }

    pub async fn all(tx: &Tx, rows: Select<job::Entity>) -> Result<Vec<Self>> {
        rows.all(tx).await?.into_iter().map(Self::from_row).collect()
    }

    /// Those that exist, of the jobs with these ids.
    pub async fn many(tx: &Tx, ids: BTreeSet<String>) -> Result<Vec<Self>> {
        tx.get_many(job::Entity, ids).await?.into_iter().map(Self::from_row).collect()
    }

    pub fn set_name(&mut self, name: String) {
        (self.row.folded_name, self.row.name) = (name.to_lowercase(), name);
    }

    /// Whether saving it will leave an engine with one instance fewer.
    pub fn frees_an_engine(&self) -> bool {
        self.course.holds().count() < self.postings.len()
    }

    pub async fn insert(&mut self, tx: &Tx) -> Result<()> {
        self.fill_row(tx)?;
        tx.insert(self.row.clone().into_active_model()).await?;
        self.stored = self.row.clone();
        let id = &self.row.id;
        match (&self.row.draft_of, &self.row.template_id) {
            (Some(pipeline), _) => access::enrol_under(tx, Subject::Job, id, Subject::Pipeline, pipeline).await?,
            (_, Some(template)) => access::enrol_under(tx, Subject::Job, id, Subject::Template, template).await?,
            (None, None) => access::enrol(tx, Subject::Job, id, &tx.user()?).await?,
        }
        events::append(tx, Subject::Job, &self.row.id, &self.row.name, "created").await
    }

    /// Stores its course with all that follows from it: a run that has ended is closed and its engines are released in
    /// the same stroke, so that nothing can start finished work again.
    pub async fn save(&mut self, tx: &Tx, hub: &Hub) -> Result<()> {
        loop {
            let postings = Posting::all_of(&self.course);
            assignments::repost(tx, &self.row.id, &self.postings, &postings).await?;
            self.postings = postings;
            let (notes, ending) = (std::mem::take(&mut self.course.notes), self.course.ending.take());
            Box::pin(news::tell_of_notes(tx, self, &notes)).await?;
            runs::chronicle(tx, hub, self, notes, ending.as_ref().map(|ending| &ending.outcome)).await?;
            if !ending.is_some_and(|ending| ending.is_restart) {
                break;
            }
            let (plan, user) = (Plan::of_job(tx, &self.row).await?, self.course.rules.user.clone());
            let rules = runs::open(tx, hub, self, &plan, user).await?;
            self.course.resume(rules, tx.take_turn().await?);
        }
        self.fill_row(tx)?;
        if self.row != self.stored {
            let values = job::ActiveModel { id: NotSet, ..self.row.clone().into_active_model().reset_all() };
            tx.swap(tx.update(&self.row.id, values)).await?;
            Box::pin(news::tell_of_status(tx, self, &self.stored)).await?;
            self.stored = self.row.clone();
        }
        Ok(())
    }

    fn fill_row(&mut self, tx: &Tx) -> Result<()> {
        let (row, course) = (&mut self.row, &self.course);
        (row.settings, row.course) = (tx.encode(&self.settings)?, tx.encode(course)?);
        (row.status, row.status_since) = (tx.encode(&course.status)?, course.status_since);
        (row.has_problem, row.is_waiting) = (course.problem().is_some(), course.is_waiting());
        row.next_deadline = course.next_deadline();
        Ok(())
    }
}
