//! Each stage's columns and SQL, and samples of its rows.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use millrace_model::{DescribedColumn, DescribedOutput, DescribedStage, Pipeline};
use millrace_record::{BigDecimal, Header, Map, Record, Source, Type, Value};
use millrace_stage::{Depth, Inspection};

use crate::backend::Row;
use crate::compile::{Compiled, Compiler};
use crate::dialect::{Column, Kind};
use crate::fault::{Cause, Result};
use crate::planner::Planner;
use crate::stream::Stream;

pub fn inspect(pipeline: &Pipeline, mut compiler: Compiler, planner: &mut Planner, depth: Depth) -> Inspection {
    let (mut inspection, (origins, others)) = (Inspection::default(), compiler.order(pipeline));
    for stage in origins.into_iter().chain(others) {
        let Some(compiled) = compiler.compile(stage, planner) else { continue };
        let sampled = compiled.and_then(|compiled| {
            inspection.description.stages.insert(stage.id.clone(), described(&compiled));
            let Depth::Rows(rows) = depth else { return Ok(()) };
            let streams = if let Compiled::Outputs(streams) = compiled { streams } else { Vec::new() };
            let samples = streams.iter().map(|stream| sample(stream, rows, planner)).collect::<Result<_>>()?;
            inspection.samples.insert(stage.id.clone(), samples);
            Ok(())
        });
        let Err(fault) = sampled else { continue };
        let (is_last, description) = (fault.cause == Cause::Outage, &mut inspection.description);
        let list = if fault.cause == Cause::Hidden { &mut description.warnings } else { &mut description.issues };
        list.push(fault.in_stage(&stage.id).into_issue(depth != Depth::Blind));
        if is_last {
            break;
        }
    }
    inspection
}

fn described(compiled: &Compiled) -> DescribedStage {
    let output = |Stream { relation, columns }: &Stream| {
        let column = |Column { name, sql_type }: &Column| DescribedColumn {
            name: name.clone(),
            sql_type: sql_type.clone(),
            spelling: relation.dialect.spelling(name),
        };
        DescribedOutput { columns: columns.iter().map(column).collect(), sql: relation.sorted_sql() }
    };
    match compiled {
        Compiled::Outputs(streams) => {
            DescribedStage { outputs: streams.iter().map(output).collect(), statements: Vec::new() }
        }
        Compiled::Write(write) => DescribedStage { outputs: Vec::new(), statements: write.statements(&write.rows) },
    }
}

fn sample(stream: &Stream, most: usize, planner: &mut Planner) -> Result<Vec<Record>> {
    let rows = planner.backend.rows_of(&stream.relation.first_rows_sql(most as u64), &stream.columns)?;
    let source = Arc::new(Source { name: planner.stage.clone(), creator: planner.stage.clone(), ..Source::default() });
    let zone = &planner.context.environment.time_zone;
    let record = |(position, row): (u64, Row)| {
        let fields = stream
            .columns
            .iter()
            .zip(row)
            .map(|(column, cell)| (column.name.as_str().into(), value(column, cell, zone)));
        Record::with_header(Value::ListMap(Map::of_distinct(fields, 0)), Header::new(source.clone(), position))
    };
    Ok((0..).zip(rows).map(record).collect())
}

/// What no field can hold stays the back end's text.
fn value(column: &Column, cell: Option<String>, zone: &TimeZone) -> Value {
    let field_type = match column.kind() {
        Kind::Boolean => Type::Boolean,
        Kind::Whole => Type::Long,
        Kind::Decimal => Type::Decimal,
        Kind::Float => Type::Double,
        Kind::Date => Type::Date,
        Kind::Timestamp => Type::DateTime,
        Kind::Text | Kind::Binary | Kind::Nested | Kind::Other => Type::String,
    };
    let Some(text) = cell else { return Value::Null(field_type) };
    let millis = |civil: DateTime| zone.to_timestamp(civil).ok().map(Timestamp::as_millisecond);
    let typed = match field_type {
        Type::Boolean => Some(Value::Boolean(text.starts_with(['t', 'T', '1']))),
        Type::Long => text.parse::<i64>().ok().map(Value::from),
        Type::Decimal => text.parse::<BigDecimal>().ok().map(Value::from),
        Type::Double => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Double),
        Type::Date => text.parse::<Date>().ok().and_then(|date| millis(date.into())).map(Value::Date),
        Type::DateTime => {
            let instant = text.parse().ok().map(Timestamp::as_millisecond);
            instant.or_else(|| millis(text.parse().ok()?)).map(Value::DateTime)
        }
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}
