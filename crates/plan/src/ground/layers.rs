//! A new field of a stored model goes through every layer that has the model's other fields.

use std::collections::BTreeSet;

use graphflow_frameworks::{Wiring, wiring};
use graphflow_graph::{EdgeKind, NodeId, RelPath, Role, SymbolKind};
use graphflow_snapshot::{Snapshot, anchor};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{has_word, is_among, terms, words};

use super::{AffectedFiles, Layer};
use crate::Result;
use crate::task::Goal;

/// Nearly every model has these, so they do not show where this one is.
const COMMON: &str = "id uuid pk created_at updated_at createdAt updatedAt objects";
const MAX_NEEDED_FIELDS: usize = 6;
/// A sign of each tool, and its command for a new migration.
const MIGRATORS: [(&str, &str); 5] = [
    ("alembic", "alembic revision --autogenerate"),
    ("django", "python manage.py makemigrations"),
    ("ActiveRecord", "bin/rails generate migration"),
    ("Illuminate", "php artisan make:migration"),
    ("typeorm", "typeorm migration:generate"),
];

/// `None` unless the goal adds a field to something that names one table.
pub(super) fn ground(snapshot: &Snapshot, goal: &Goal) -> Result<Option<AffectedFiles>> {
    let text = goal.text.to_lowercase();
    let Some(after) = ["field", "column", "attribute", "property"]
        .iter()
        .filter(|word| has_word(&text, word))
        .find_map(|word| text.split_once(word))
    else {
        return Ok(None);
    };
    let wiring = wiring(snapshot)?;
    let tables = wiring.offers.iter().filter(|(key, _)| key.starts_with("table "));
    let models = tables
        .map(|(_, node)| snapshot.store.symbol(*node))
        .collect::<graphflow_store::Result<Vec<_>>>()?;
    let said = terms(after.1);
    let place = |model: &StoredSymbol| {
        let own = terms(&words(&model.name).join(" "));
        Some((
            said.windows(own.len().max(1)).position(|some| some == own)?,
            std::cmp::Reverse(own.len()),
        ))
    };
    let Some(model) =
        models.iter().filter(|model| place(model).is_some()).min_by_key(|model| place(model))
    else {
        return Ok(None);
    };

    let (home, id) = (snapshot.file(model.file)?, anchor::of_symbol(snapshot, model)?);
    let mut footprint = AffectedFiles {
        targets: vec![id.clone()],
        changed: vec![model.id()],
        ..AffectedFiles::default()
    };
    footprint.write(&home.path, Layer::Definition, 0);
    let (schemas, note) = migration(snapshot, &wiring, model.id())?;
    schemas.iter().for_each(|path| footprint.write(path, Layer::Definition, 0));
    footprint.notes.extend(note);

    let (fields, entity) = (fields(snapshot, model)?, terms(&words(&model.name).join(" ")));
    let (mut generated, spelled) = (Vec::new(), |line: &str, field: &str| {
        has_word(line, field) || has_word(line, &cruet::to_camel_case(field))
    });
    for posting in entity
        .last()
        .map(|term| snapshot.postings(term))
        .transpose()?
        .iter()
        .flat_map(|all| all.iter())
    {
        let (file, lines) = (snapshot.file(posting.file)?, snapshot.lines(posting.file)?);
        // A form or a table names a field as data, and has several of them.
        let is_data = |line: &&String, field: &str| {
            spelled(line, field)
                && !["//", "#", "*", "/*"].iter().any(|mark| line.trim_start().starts_with(mark))
        };
        let count =
            fields.iter().filter(|field| lines.iter().any(|line| is_data(&line, field))).count();
        if count < fields.len().clamp(1, 2)
            || file.id == home.id
            || graphflow_occurrences::is_history(&file.path)
            || file.role == Role::Docs
        {
            continue;
        }
        // Among many fields, a few such as `name` and `group` turn up anywhere.
        let has_enough = count >= (fields.len() / 4).min(MAX_NEEDED_FIELDS);
        let is_its_own = entity.iter().all(|term| terms(&file.path).contains(term));
        match file.role {
            _ if graphflow_text::says_generated(lines.iter().map(String::as_str)) => {
                generated.extend(has_enough.then_some(file))
            }
            Role::Source | Role::Other if is_its_own && has_enough => {
                footprint.write(&file.path, Layer::Uses, 0)
            }
            _ if is_its_own => footprint.read(&file.path, 0),
            _ => {}
        }
    }
    for file in generated {
        footprint.write(&file.path, Layer::Uses, 0);
        let how = generator(snapshot, file)?
            .map_or("its generator".to_owned(), |command| format!("`{command}`"));
        footprint.notes.push(format!("{} is generated: do not edit it, but run {how}.", file.path));
    }
    for edge in snapshot.store.edges_to(model.id())? {
        let file = snapshot.file(edge.written_in)?;
        (file.role == Role::Source).then(|| footprint.read(&file.path, 0));
    }
    footprint.reason =
        format!("a field of {id} goes where its other fields are; that is likely, not certain");
    Ok(Some(footprint))
}

/// The model's own plain fields, and those of its bases in the project.
fn fields(snapshot: &Snapshot, model: &StoredSymbol) -> Result<Vec<String>> {
    let bases = snapshot
        .store
        .edges_from(model.id())?
        .into_iter()
        .filter(|edge| edge.kind == EdgeKind::Inherits)
        .map(|edge| edge.target);
    let mut names = BTreeSet::new();
    for class in bases.chain([model.id()]) {
        let symbols = snapshot.symbols(class.file())?;
        let own = symbols
            .iter()
            .filter(|symbol| symbol.parent == class.key() && symbol.kind == SymbolKind::Field);
        names.extend(
            own.map(|field| graphflow_text::bare_name(&field.name).to_owned())
                .filter(|name| !is_among(name, COMMON) && !name.starts_with('_')),
        );
    }
    Ok(names.into_iter().collect())
}

/// The files that define the table, or a new one beside its migrations and how to make that.
fn migration(
    snapshot: &Snapshot,
    wiring: &Wiring,
    model: NodeId,
) -> Result<(Vec<String>, Option<String>)> {
    let users = wiring
        .links_to(model)
        .filter(|link| link.note.starts_with("table "))
        .map(|link| snapshot.file(link.site.file));
    let users = users.collect::<graphflow_snapshot::Result<Vec<_>>>()?;
    let Some(last) = users
        .iter()
        .filter(|file| ["migrat", "alembic"].iter().any(|word| file.folder().contains(word)))
        .max_by_key(|file| &file.path)
    else {
        return Ok((
            users
                .iter()
                .filter(|file| file.rel_path().stem() == "schema")
                .map(|file| file.path.clone())
                .collect(),
            None,
        ));
    };
    let text = snapshot.lines(last.id)?.concat();
    let how = MIGRATORS
        .iter()
        .find(|(sign, _)| text.contains(sign))
        .map_or(String::new(), |(_, command)| format!(", with `{command}`"));
    let path =
        RelPath::new(last.folder()).join(&format!("NEW_MIGRATION.{}", last.rel_path().extension()));
    Ok((
        Vec::from_iter(path),
        Some(format!(
            "Add a migration to {}/{how}. NEW_MIGRATION stands for its name.",
            last.folder()
        )),
    ))
}

/// A script of the project whose name says that it generates this file's folder.
fn generator(snapshot: &Snapshot, file: &FileRow) -> Result<Option<String>> {
    let folder = RelPath::new(file.folder()).name();
    let is_named = |name: &str| {
        name.contains("gen")
            && [folder, "openapi", "api", "codegen", "proto"].iter().any(|word| name.contains(word))
    };
    if let Some(script) = snapshot
        .catalog
        .files
        .iter()
        .find(|other| other.path.ends_with(".sh") && is_named(other.rel_path().stem()))
    {
        return Ok(Some(format!("bash {}", script.path)));
    }
    let Some(manifest) = file
        .rel_path()
        .ancestors()
        .find_map(|folder| snapshot.catalog.at(&RelPath::new(folder).join("package.json")?))
    else {
        return Ok(None);
    };
    let json: serde_json::Value =
        serde_json::from_str(&snapshot.lines(manifest.id)?.concat()).unwrap_or_default();
    // A bare `generate` often builds a static site.
    let is_for_types = |line: &str| {
        ["openapi", "swagger", "codegen", "proto", "graphql", "prisma"]
            .iter()
            .any(|word| line.contains(word))
    };
    let mut scripts = json["scripts"].as_object().into_iter().flatten();
    let script = scripts.find(|(name, line)| {
        is_named(name) || (*name == "generate" && line.as_str().is_some_and(is_for_types))
    });
    let folder = Some(manifest.folder()).filter(|folder| !folder.is_empty()).unwrap_or(".");
    Ok(script.map(|(name, _)| format!("npm --prefix {folder} run {name}")))
}
