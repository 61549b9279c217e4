//! Tables as the server describes them now.

use std::collections::HashMap;

use millrace_stages_database::Dialect;
use mysql_async::consts::ColumnType;

use super::server::{Outcome, Server};
use crate::table::TableName;

/// A column as it is declared.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    pub name: String,
    /// Such as `int unsigned` or `decimal(10,2)`.
    pub type_name: String,
    /// Blank for what is not text.
    pub charset: String,
    /// Of an ENUM or a SET.
    pub labels: Vec<String>,
}

pub struct Description {
    /// None if the table is gone, or hidden from the user.
    pub columns: Vec<Declared>,
    pub key: Vec<String>,
}

impl Declared {
    pub fn base(&self) -> &str {
        self.type_name.split(['(', ' ']).next().unwrap_or_default()
    }

    pub fn is_unsigned(&self) -> bool {
        self.type_name.rsplit(')').next().is_some_and(|suffix| suffix.contains("unsigned"))
    }

    /// The numbers in its brackets, or 0.
    pub fn size(&self) -> (i32, i32) {
        let mut numbers = self.type_name.split(['(', ',', ')']).skip(1).map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    /// As the log has it.
    pub fn storage(&self) -> ColumnType {
        use ColumnType::*;
        match self.base() {
            "tinyint" => MYSQL_TYPE_TINY,
            "smallint" => MYSQL_TYPE_SHORT,
            "mediumint" => MYSQL_TYPE_INT24,
            "int" => MYSQL_TYPE_LONG,
            "bigint" => MYSQL_TYPE_LONGLONG,
            "float" => MYSQL_TYPE_FLOAT,
            "double" => MYSQL_TYPE_DOUBLE,
            "decimal" => MYSQL_TYPE_NEWDECIMAL,
            "bit" => MYSQL_TYPE_BIT,
            "year" => MYSQL_TYPE_YEAR,
            "date" => MYSQL_TYPE_NEWDATE,
            "time" => MYSQL_TYPE_TIME2,
            "datetime" => MYSQL_TYPE_DATETIME2,
            "timestamp" => MYSQL_TYPE_TIMESTAMP2,
            "char" | "binary" | "uuid" | "inet4" | "inet6" => MYSQL_TYPE_STRING,
            "varchar" | "varbinary" => MYSQL_TYPE_VARCHAR,
            "enum" => MYSQL_TYPE_ENUM,
            "set" => MYSQL_TYPE_SET,
            "json" => MYSQL_TYPE_JSON,
            "vector" => MYSQL_TYPE_VECTOR,
            base if base.ends_with("text") || base.ends_with("blob") => MYSQL_TYPE_BLOB,
            _ => MYSQL_TYPE_GEOMETRY,
        }
    }
}

impl Server {
    pub async fn tables(&mut self) -> Outcome<Vec<TableName>> {
        let query = "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES
            WHERE TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') AND TABLE_SCHEMA <> 'performance_schema'";
        Ok(self.rows(query).await?.into_iter().map(|[schema, table]| TableName { schema, table }).collect())
    }

    pub async fn describe(&mut self, name: &TableName) -> Outcome<Description> {
        let (schema, table) = (Dialect::MySql.text(&name.schema), Dialect::MySql.text(&name.table));
        let which = format!("TABLE_SCHEMA = {schema} AND TABLE_NAME = {table}");
        let columns = format!(
            "SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME FROM information_schema.COLUMNS
             WHERE {which} ORDER BY ORDINAL_POSITION"
        );
        let key = format!(
            "SELECT COLUMN_NAME FROM information_schema.STATISTICS
             WHERE {which} AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX"
        );
        let declared =
            |[name, type_name, charset]: [String; 3]| Declared { name, labels: labels(&type_name), type_name, charset };
        Ok(Description {
            columns: self.rows(&columns).await?.into_iter().map(declared).collect(),
            key: self.rows(&key).await?.into_iter().map(|[name]| name).collect(),
        })
    }

    /// The character set of each collation, by the number that the log gives.
    pub async fn charsets(&mut self) -> Outcome<HashMap<u16, String>> {
        let query = |view| format!("SELECT ID, CHARACTER_SET_NAME FROM information_schema.{view}");
        // Only that view has the numbers of MariaDB's newer collations, and only there does it have numbers.
        let rows = match self.rows(&query("COLLATION_CHARACTER_SET_APPLICABILITY")).await {
            Err(mysql_async::Error::Server(_)) => self.rows(&query("COLLATIONS")).await,
            rows => rows,
        };
        Ok(rows?.into_iter().filter_map(|[id, charset]| Some((id.parse().ok()?, charset))).collect())
    }
}

/// From a type such as `enum('a','it''s')`.
fn labels(type_name: &str) -> Vec<String> {
    let (mut labels, mut letters) = (Vec::new(), type_name.chars().peekable());
    while letters.any(|letter| letter == '\'') {
        let mut label = String::new();
        while let Some(letter) = letters.next() {
            label.push(match letter {
                '\'' if letters.next_if_eq(&'\'').is_none() => break,
                '\\' => match letters.next() {
                    Some('n') => '\n',
                    Some('r') => '\r',
                    Some('0') => '\0',
                    other => other.unwrap_or(letter),
                },
                _ => letter,
            });
        }
        labels.push(label);
    }
    labels
}
