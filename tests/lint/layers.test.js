// The checks of import directions, on small trees that break each rule once.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/shell.js';

function tree(t, files) {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

test('a Rust module may use only those before it, except in its tests', (t) => {
  const folder = tree(t, {
    'graph/mod.rs': 'use crate::schema::Op;\nuse super::passes::Pass;\n#[cfg(test)]\nmod fixtures;\n',
    'graph/fixtures.rs': 'use crate::api::Inspector;',
    'graph/node.rs': 'use super::view;\nuse super::super::view;\nfn f() { crate::Inspector::open(); }',
    'ops/add.rs': 'use crate::{\n    graph::{Graph, view},\n    exec::run,\n};',
    'ops/mul.rs': [
      '// crate::api',
      '#[cfg(test)]\nmod tests { use crate::api; const A: (char, &str) = (\'}\', r#"a"}"#); use crate::cli; }',
      'use crate::edit;',
    ].join('\n'),
    'cli/mod.rs': 'use crate::api::Report;\nuse crate::cli::args;\nuse crate::graph::Graph;\nuse crate::web;',
    'ops/mod.rs': 'mod prelude { use super::OpDef; use super::super::view; }',
    'stray.rs': '',
  });
  const { status, stderr } = spawnSync(process.execPath, [join(root, 'scripts/check-layers.js'), folder]);
  assert.deepEqual(String(stderr).trim().split('\n').sort(), [
    'src/cli/mod.rs:3: `cli` may not use `crate::graph`',
    'src/cli/mod.rs:4: `cli` may not use `crate::web`',
    'src/graph/mod.rs:2: `graph` may not use `crate::passes`',
    'src/graph/node.rs:2: `graph` may not use `crate::view`',
    'src/graph/node.rs:3: `graph` may not use `crate::Inspector`',
    'src/ops/add.rs:1: `ops` may not use `crate::exec`',
    'src/ops/mod.rs:1: `ops` may not use `crate::view`',
    'src/ops/mul.rs:4: `ops` may not use `crate::edit`',
    'src/stray.rs: `stray` has no place in LAYERS, in scripts/check-layers.js',
  ]);
  assert.equal(status, 1);
});

test('a folder of the page may import only the layers below it, and no feature another', (t) => {
  const forbidden = {
    'lib/a.ts': "import '../ui/text';",
    'lib/b.ts': "export { signal } from '@preact/signals';",
    'lib/worker/c.ts': "export type { Session } from '../../state/session';",
    'ui/a.ts': "import '../canvas/bounds';",
    'ui/b.ts': "export type { Scene } from '../wasm/fuselens';",
    'canvas/paint/a.ts': "import '../../state/panels';",
    'state/a.ts': "import '../features/registry';",
    'state/b.ts': "import '../lib/worker/model';",
    'features/a.ts': "import './cost';",
    'features/cost/a.ts': "import '../cut';",
    'features/cost/b.ts': "export const load = () => import('../cut/CutTab');",
    'features/cost/c.ts': "import '../../features/cut/state';",
    'features/cost/d.ts': "import '../../app/App';",
    'features/cost/chart/a.ts': "import '../../cut/state';",
    'app/a.ts': "import '../features/cost/CostTab';",
  };
  const allowed = {
    'features/cost/ok.ts': "import '../registry';\nimport '../../lib';\nimport '../../ui/details/parts';",
    'features/cost/chart/ok.ts':
      "import '../rows';\nimport '../../registry';\nimport '../../../state/session';",
  };
  const files = Object.entries({ ...forbidden, ...allowed }).map(([path, text]) => [`www/${path}`, text]);
  const folder = tree(t, Object.fromEntries(files));
  copyFileSync(join(root, 'biome.json'), join(folder, 'biome.json'));
  const biome = join(root, 'node_modules/@biomejs/biome/bin/biome');
  const args = [biome, 'lint', '--vcs-enabled=false', '--reporter=github', 'www'];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
  const refused = [...stdout.matchAll(/noRestrictedImports,file=.*?www\/([^,]+)/g)].map(([, path]) => path);
  assert.deepEqual(refused.sort(), Object.keys(forbidden).sort());
  assert.equal(status, 1);
});
