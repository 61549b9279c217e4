//! What a stage can ask while it is planned.

use millrace_stage::{Context, Depth, Json, Settings};

use crate::backend::Backend;
use crate::backend::spark::Spark;
use crate::dialect::{Column, Dialect};
use crate::fault::{Cause, Fault, Result};
use crate::plan::{Operation, Relation};
use crate::stream::Stream;
use crate::text::{Inline, Template, Use, expand};

pub struct Planner<'a> {
    pub backend: &'a mut dyn Backend,
    pub dialect: Dialect,
    pub context: &'a Context,
    /// None in a run.
    pub depth: Option<Depth>,
    /// The id of the stage that is being planned.
    pub stage: String,
    /// By stage: where this round starts, and once the stage is planned, where it ends.
    pub offsets: Settings,
    /// Set by the origins that keep an offset: whether any has found something new.
    pub has_news: Option<bool>,
    functions: &'a [Inline],
    /// Values of the data that have become part of the SQL.
    quoted_data: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(
        backend: &'a mut dyn Backend,
        context: &'a Context,
        functions: &'a [Inline],
        depth: Option<Depth>,
    ) -> Self {
        let (dialect, stage, offsets) = (backend.dialect(), String::new(), Settings::new());
        Self { backend, dialect, context, depth, stage, offsets, has_news: None, functions, quoted_data: Vec::new() }
    }

    pub fn is_run(&self) -> bool {
        self.depth.is_none()
    }

    /// The SQL of the setting `field`, which can read these columns.
    pub fn sql(&self, template: &Template, used_as: Use, columns: &[Column], field: &str) -> Result<String> {
        let sql = template.render(self.dialect, used_as, columns);
        sql.and_then(|sql| expand(&sql, self.functions, self.dialect)).map_err(|reason| Fault::at(field, reason))
    }

    pub fn describe(&mut self, mut relation: Relation) -> Result<Stream> {
        self.refuse_repeats(&relation.names)?;
        let columns = self.backend.columns(&relation.sql()).map_err(Fault::of_analysis)?;
        relation.names = columns.iter().map(|column| column.name.clone()).collect();
        self.refuse_repeats(&relation.names)?;
        Ok(Stream { relation, columns })
    }

    /// Reads a column of text, whose values the SQL of this stage and of later ones will hold.
    pub fn discover(&mut self, relation: &Relation, most: u64) -> Result<Vec<Option<String>>> {
        if self.depth == Some(Depth::Blind) {
            let message = "Its columns are named after values of the data, which cannot be shown while preview is off.";
            return Err(Fault::at("", message).caused_by(Cause::Hidden));
        }
        let values = self.backend.rows(&relation.first_rows_sql(most))?.concat();
        self.quoted_data.extend(values.iter().flatten().filter(|value| !value.is_empty()).cloned());
        Ok(values)
    }

    /// In a run, computes the rows now, and holds them until it ends.
    pub fn keep(&mut self, relation: &Relation) -> Result<Relation> {
        if !self.is_run() {
            return Ok(relation.clone());
        }
        let (table, statement) = self.backend.temporary(&relation.sorted_sql());
        self.log(&statement);
        self.backend.fill_temporary(&table, &statement)?;
        let kept = Relation::new(self.dialect, Operation::Kept { table, source: relation.clone() });
        Ok(kept.laid_out(relation.layout.clone()))
    }

    pub fn count(&mut self, query: &str) -> Result<u64> {
        Ok(self.counts(query)?[0])
    }

    /// The one row of a query of counts.
    pub fn counts(&mut self, query: &str) -> Result<Vec<u64>> {
        let counts: Option<Vec<_>> =
            self.backend.rows(query)?.concat().into_iter().map(|cell| cell?.parse().ok()).collect();
        counts
            .filter(|it| !it.is_empty())
            .ok_or_else(|| Fault::outage(format!("{} gave no count.", self.dialect.label())))
    }

    pub fn spark(&mut self) -> &mut Spark {
        self.backend.spark().expect("only Transformer has the stages that ask for Spark")
    }

    /// That of the stage. Only a run has one.
    pub fn offset(&self) -> Option<&Json> {
        self.offsets.get(&self.stage)
    }

    pub fn set_offset(&mut self, offset: Json) {
        self.offsets.insert(self.stage.clone(), offset);
    }

    /// For an origin that keeps an offset: where it is now, if it has found something new.
    pub fn advance(&mut self, offset: Option<Json>) {
        self.has_news = Some(self.has_news.unwrap_or_default() || offset.is_some());
        offset.into_iter().for_each(|offset| self.set_offset(offset));
    }

    /// It goes to the hub, so values of the data are left out.
    pub fn log(&self, statement: &str) {
        let hide = |text: String, (at, value): (usize, &String)| {
            let mark = format!("value {}", at + 1);
            let text = text.replace(&self.dialect.text(value), &self.dialect.text(&mark));
            text.replace(&self.dialect.name(value), &self.dialect.name(&mark))
        };
        let told = self.quoted_data.iter().enumerate().fold(statement.to_owned(), hide);
        self.context.log.of_stage(Some(&self.stage)).query(told);
    }

    /// A message can quote the name of a column in any way, so one that holds a value of the data stays on the engine.
    pub fn guarded(&self, fault: Fault) -> Fault {
        let quotes_data = self.quoted_data.iter().any(|value| fault.message.contains(value));
        match fault.cause {
            Cause::Definition | Cause::MissingTable if quotes_data && fault.field != "values" => fault.caused_by(
                Cause::Data("The stage does not fit the columns of a pivot. Validate the pipeline.".to_owned()),
            ),
            _ => fault,
        }
    }

    fn refuse_repeats(&self, names: &[String]) -> Result<()> {
        let is_repeat = |(at, name): &(usize, &String)| names[..*at].iter().any(|it| self.dialect.are_same(it, name));
        match names.iter().enumerate().find(is_repeat) {
            Some((_, name)) => Err(Fault::at("", format!("Two columns would be named `{name}`. Rename one."))),
            None => Ok(()),
        }
    }
}
