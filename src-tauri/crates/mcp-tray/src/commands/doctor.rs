use std::process::ExitCode;

use api::requests::Diagnose;
use api::{Finding, Result};

use crate::output::{Output, table};
use crate::remote::Remote;

pub async fn run(hub: &Remote, output: Output, server: Option<String>) -> Result<ExitCode> {
    let findings = hub.ask(Diagnose { server }).await?;
    output.show(&findings, |findings| {
        let row = |Finding { subject, detail, fault }: &Finding| match fault {
            Some(fault) => ["FAULT".into(), subject.clone(), fault.to_string()],
            None => ["ok".into(), subject.clone(), detail.clone()],
        };
        table(&findings.iter().map(row).collect::<Vec<_>>())
    });
    Ok(ExitCode::from(u8::from(findings.iter().any(|finding| finding.fault.is_some()))))
}
