import assert from 'node:assert/strict';
import { graphCanvas, nextFrame, patches, scroll } from './canvas.js';
import { assemble, pageTest } from './harness.js';

/** Two scopes, each too short to count as a repeat. Only the second has activations. */
function scoped() {
  const scope = (name, operator, input) =>
    Array.from({ length: 11 }, (_, n) => `${name}/t${n + 1} = ${operator}(${n ? `${name}/t${n}` : input})`);
  const operators = [...scope('stem', 'SIN', 'x'), ...scope('head', 'TANH', 'stem/t11')];
  return assemble(`in x: f32[4]\n${operators.join('\n')}\nout head/t11`);
}

pageTest('a group opens in place, and closes from its title or from the breadcrumb', async (app, page) => {
  await app.open(scoped());
  await app.button('Groups').click();
  const canvas = graphCanvas(page);
  // The stack under a card, and the text on it, leave thinner patches.
  const tall = async (part) =>
    (await patches(canvas, 'group', part)).filter(({ top, bottom }) => bottom - top > 15);
  const [cards, titles] = [() => tall([0.3, 1]), () => tall([0, 0.3])];
  const awaitCards = async (count) => {
    for (let tries = 0; tries < 300 && (await cards()).length !== count; tries++) await nextFrame(page);
    assert.equal((await cards()).length, count);
    return cards();
  };
  const click = ({ left, top }) => page.mouse.click(left + 30, top + 10);
  const assertNear = (a, b) => assert.ok(Math.abs(a - b) <= 3, `${a} is not near ${b}`);

  const [, head] = await awaitCards(2);
  await click(head);
  await awaitCards(1);
  const [title] = await titles();
  assertNear(title.top, head.top);
  assert.ok((await patches(canvas, 'activation'))[0].top > title.bottom);
  await click(title);
  assertNear((await awaitCards(2))[1].top, head.top);

  await click(head);
  await awaitCards(1);
  await scroll(page, 500);
  const [crumb] = await titles();
  assertNear(crumb.top, (await canvas.boundingBox()).y + 4);
  await click(crumb);
  await awaitCards(1);
  assert.deepEqual([await titles(), await patches(canvas, 'activation')], [[], []]);
});
