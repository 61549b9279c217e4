//! Finding lines in a log.

use std::fmt::Write;

use jiff::Timestamp;
use millrace_protocol::{LogLevel, LogLine, LogPage, LogQuery};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::{Owner, line};
use crate::error::Result;
use crate::store::{Tx, holding};
use crate::text;

const DEFAULT_LIMIT: u32 = 200;
const MAX_LIMIT: u32 = 1_000;

pub async fn page(tx: &Tx, owner: &Owner, query: &LogQuery) -> Result<LogPage> {
    let limit = query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let mut lines = newest(tx, owner, query, u64::from(limit) + 1).await?;
    let has_older = lines.len() > limit as usize;
    lines.truncate(limit as usize);
    lines.reverse();
    Ok(LogPage { lines, has_older })
}

/// Every line that matches, oldest first, each on one line of text.
pub async fn as_text(tx: &Tx, owner: &Owner, query: &LogQuery) -> Result<String> {
    let mut text = String::new();
    for line in newest(tx, owner, query, owner.lines_kept()).await?.into_iter().rev() {
        let time = Timestamp::from_millisecond(line.at).unwrap_or_default();
        let instance = line.instance.map(|instance| format!("[instance {instance}] ")).unwrap_or_default();
        let stage = line.stage.map(|stage| format!("{stage}: ")).unwrap_or_default();
        let said = format!("{instance}{stage}{}", line.message).replace(char::is_control, " ");
        let _ = writeln!(text, "{time:.3} {:7} {said}", line.level.name().to_uppercase());
    }
    Ok(text)
}

async fn newest(tx: &Tx, owner: &Owner, query: &LogQuery, limit: u64) -> Result<Vec<LogLine>> {
    use line::Column;
    let checked = |field, given: &Option<String>| {
        given.as_deref().map(|given| text::within(field, given, text::MAX_NAME_CHARS)).transpose()
    };
    let search = query.search.as_deref().map(|search| holding(Column::FoldedMessage, search)).transpose()?;
    let rows = tx
        .find(line::Entity)
        .filter(Column::OwnerId.eq(owner.id()))
        .apply_if(query.level, |rows, level| rows.filter(Column::Level.gte(level as i64)))
        .apply_if(query.instance, |rows, instance| rows.filter(Column::Instance.eq(i64::from(instance))))
        .apply_if(checked("stage", &query.stage)?, |rows, stage| rows.filter(Column::Stage.eq(stage)))
        .apply_if(checked("run", &query.run)?, |rows, run| rows.filter(Column::RunId.eq(run)))
        .apply_if(checked("before", &query.before)?, |rows, id| rows.filter(Column::Id.lt(id)))
        .apply_if(search, QueryFilter::filter);
    let rows = rows.order_by_desc(Column::Id).limit(limit).all(tx).await?;
    Ok(rows.into_iter().map(|row| described(row, owner)).collect())
}

fn described(row: line::Model, owner: &Owner) -> LogLine {
    LogLine {
        id: row.id,
        at: row.at,
        level: LogLevel::ALL.into_iter().find(|level| *level as i64 == row.level).unwrap_or_default(),
        job: matches!(owner, Owner::Job(_)).then_some(row.owner_id),
        run: row.run_id,
        instance: row.instance.and_then(|instance| instance.try_into().ok()),
        stage: row.stage,
        message: row.message,
    }
}
