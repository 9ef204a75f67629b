//! A task for a role with sub-roles is a small workflow: theirs first, and then its own.

use serde_json::json;

use crate::{Context, Delegation, Node, Role, Workflow, literal, unknown};

/// Its inputs are `task`, `question` and `writes`.
pub(super) fn workflow(outer: &Workflow, node: &Node, role: &Role) -> Result<Workflow, String> {
    let task = |name: &String, after: Vec<String>| {
        let answers = after.iter().map(|other| {
            format!("\n\n## From {}\n{{{{ nodes[{}].output }}}}", literal(other), json!(other))
        });
        let context = match &node.context {
            Some(Context::Question(_)) => Some(Context::Question("{{ question }}".to_owned())),
            other => other.clone(),
        };
        let prompt = format!("{{{{ task }}}}{}", answers.collect::<String>());
        Node {
            id: name.clone(),
            role: name.clone(),
            prompt,
            context,
            depends_on: after,
            retry: node.retry.clone(),
            ..Node::default()
        }
    };
    let mut nodes = Vec::new();
    for (at, name) in role.sub_roles.iter().enumerate() {
        let sub_role = outer
            .roles
            .get(name)
            .ok_or_else(|| unknown("role", name, outer.roles.keys().map(String::as_str)))?;
        let after = match role.delegation {
            Delegation::Parallel => Vec::new(),
            Delegation::Sequential => role.sub_roles[..at].to_vec(),
            Delegation::Dependencies => sub_role.depends_on.clone(),
        };
        nodes.push(task(name, after));
    }
    nodes.push(Node {
        writes: vec!["{{ writes }}".to_owned()],
        schema: node.schema.clone(),
        tier: node.tier,
        model: node.model.clone(),
        ..task(&node.role, role.sub_roles.clone())
    });
    let executor = [&node.executor, &role.executor]
        .into_iter()
        .find(|name| !name.is_empty())
        .cloned()
        .unwrap_or_default();
    let alone = Role { sub_roles: Vec::new(), executor: executor.clone(), ..role.clone() };
    Ok(Workflow {
        roles: [(node.role.clone(), alone)].into(),
        executor,
        nodes,
        output: node.role.clone(),
        ..Workflow::default()
    })
}
