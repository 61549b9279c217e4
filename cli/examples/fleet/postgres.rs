//! A database for the hub, and what PostgreSQL can tell of its own work.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;
use url::Url;

use crate::usage::{cpu_time, stat_ticks};

const OF_THIS_DATABASE: &str =
    "pg_stat_statements WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())";

pub struct Postgres {
    pub url: String,
    postmaster: u32,
}

impl Postgres {
    pub async fn create(server: &str) -> Result<Self> {
        let (mut url, name) = (Url::parse(server)?, format!("fleet_{}", uuid::Uuid::new_v4().simple()));
        ask(server, &format!("CREATE DATABASE {name}")).await?;
        url.set_path(&name);
        ask(url.as_str(), "CREATE EXTENSION pg_stat_statements").await?;
        let postmaster = ask(server, "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)").await?.parse()?;
        Ok(Self { url: url.into(), postmaster })
    }

    pub async fn describe(&self) -> Result<String> {
        let settings = "split_part(current_setting('server_version'), ' ', 1), current_setting('fsync')";
        ask(&self.url, &format!("SELECT format('PostgreSQL %s with fsync %s', {settings})")).await
    }

    /// Of the server's processes, those that have ended included.
    pub fn cpu_time(&self) -> Result<Duration> {
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.postmaster))?;
        let living: Duration = children.split_whitespace().filter_map(|pid| cpu_time(pid.parse().ok()?).ok()).sum();
        Ok(living + stat_ticks(self.postmaster, 4)?)
    }

    pub async fn forget_statements(&self) -> Result<()> {
        ask(&self.url, "SELECT pg_stat_statements_reset()").await.map(drop)
    }

    pub async fn count_statements(&self) -> Result<u64> {
        Ok(ask(&self.url, &format!("SELECT coalesce(sum(calls), 0) FROM {OF_THIS_DATABASE}")).await?.parse()?)
    }

    /// Statements that differ only in their number of rows are taken together.
    pub async fn dearest_statements(&self) -> Result<String> {
        let shape = r#"left(regexp_replace(query, '"\w+"\.("\w+")?(, )?|"|\$\d+(, )?', '', 'g'), 90)"#;
        let line = "format('%9s calls %7s ms  %s', sum(calls), round(sum(total_exec_time)), shape)";
        let shaped = format!("(SELECT *, {shape} AS shape FROM {OF_THIS_DATABASE}) AS shaped");
        ask(
            &self.url,
            &format!("SELECT {line} FROM {shaped} GROUP BY shape ORDER BY sum(total_exec_time) DESC LIMIT 25"),
        )
        .await
    }
}

async fn ask(url: &str, sql: &str) -> Result<String> {
    let output = Command::new("psql").args(["--no-psqlrc", "-At", "-c", sql, url]).output().await;
    let output = output.context("cannot run psql; install PostgreSQL's client")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}
