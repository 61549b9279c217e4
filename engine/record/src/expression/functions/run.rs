//! Functions that tell about the pipeline, the job and the engine, and those that make ids.

use std::fs;
use std::num::NonZero;

use uuid::Uuid;

use super::integer;
use crate::Value;
use crate::expression::{Frame, Job};

const UNDEFINED: &str = "UNDEFINED";

functions! { frame;
    Nothing {
        /// The pipeline's id.
        "pipeline:id"() => known(&frame.environment.facts.pipeline_id);
        /// The pipeline's id, under its older name.
        "pipeline:name"() => known(&frame.environment.facts.pipeline_id);
        /// The pipeline's title.
        "pipeline:title"() => known(&frame.environment.facts.pipeline_title);
        /// The published version that is running, or `UNDEFINED`.
        "pipeline:version"() => known(&frame.environment.facts.pipeline_version);
        /// Who started the pipeline.
        "pipeline:user"() => known(&frame.environment.facts.user);
        /// When the pipeline started.
        "pipeline:startTime"() => Value::DateTime(frame.environment.facts.start_time);
        /// The job's id, or `UNDEFINED` outside a job.
        "job:id"() => job(frame).map_or(UNDEFINED, |job| known(&job.id));
        /// The job's name, or `UNDEFINED` outside a job.
        "job:name"() => job(frame).map_or(UNDEFINED, |job| known(&job.name));
        /// Who started the job, or `UNDEFINED` outside a job.
        "job:user"() => job(frame).map_or(UNDEFINED, |job| known(&job.user));
        /// When the job started or, outside a job, the pipeline.
        "job:startTime"() =>
            Value::DateTime(job(frame).map_or(frame.environment.facts.start_time, |job| job.start_time));
        /// The engine's id.
        "sdc:id"() => known(&frame.environment.facts.engine_id);
        /// The name of the engine's host.
        "sdc:hostname"() => known(&frame.environment.facts.host_name);
        /// How many processors the engine can use.
        "runtime:availableProcessors"() => integer(Some(std::thread::available_parallelism().map_or(1, NonZero::get)));
        /// The memory of the engine's machine or container, in MiB; 1024 where the system does not tell.
        "jvm:maxMemoryMB"() => memory_bytes().map_or(1024, |bytes| bytes >> 20);
    }
    Chance {
        /// A random UUID.
        "uuid:uuid"() => Uuid::new_v4().to_string();
        /// A random UUID.
        "uuid"() => Uuid::new_v4().to_string();
    }
}

fn memory_bytes() -> Option<i64> {
    let number_after = |file: &str, label: &str| -> Option<i64> {
        fs::read_to_string(file).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    };
    let machine = number_after("/proc/meminfo", "MemTotal:")?.saturating_mul(1024);
    Some(number_after("/sys/fs/cgroup/memory.max", "").map_or(machine, |limit| limit.min(machine)))
}

fn known(fact: &str) -> &str {
    if fact.is_empty() { UNDEFINED } else { fact }
}

fn job<'a>(frame: &Frame<'a>) -> Option<&'a Job> {
    frame.environment.facts.job.as_ref()
}
