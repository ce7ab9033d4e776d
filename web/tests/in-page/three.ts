// Each function is a test of the adapter for three.js. Shadows are read from lit pictures.
// They run in order, and share a device until it is lost.

import * as THREE from "three/webgpu";
import { SUN, bake, block, check, checkShadows, floorStage, lookFromTheSide, plate, sunnyStage } from "./floor.ts";

export async function aPackFollowsItsObject(): Promise<void> {
  const [stage, caster] = await sunnyStage();
  await checkShadows(stage, { casters: [block()] });
  caster.position.x = 1.5;
  await checkShadows(stage, { casters: [block(1.5)] });
  caster.visible = false;
  await checkShadows(stage, { casters: [] });
  caster.visible = true;

  const copies = new THREE.InstancedMesh(new THREE.BoxGeometry(0, 0, 0), new THREE.MeshStandardMaterial(), 2);
  copies.setMatrixAt(1, new THREE.Matrix4().makeTranslation(-1, 0, 2));
  stage.scene.add(copies);
  await stage.shadows.add(copies, "/block.sdfv");
  await checkShadows(stage, { casters: [block(1.5), block(), block(-1, 2)] });
  stage.shadows.remove(caster);
  copies.count = 1;
  await checkShadows(stage, { casters: [block()] });
  check(stage.errors.length === 0, stage.errors);
}

export async function eachLightGetsItsOwnShadow(): Promise<void> {
  const [stage] = await sunnyStage();
  await checkShadows(stage, { casters: [block()] });
  stage.scene.children.find((child) => child instanceof THREE.DirectionalLight)!.color.set(0xff0000);
  const point = stage.addLamp({ x: 1, y: 4, z: 0.5 }, 0, 0);
  point.color.set(0x00ff00);
  const spot = new THREE.SpotLight(0x0000ff, 100, 12, 1.2);
  spot.position.set(-1.5, 4.5, 0.3);
  spot.castShadow = true;
  stage.scene.add(spot);
  await checkShadows(stage, { casters: [block()] }, "r");
  await checkShadows(stage, { casters: [block()], lamp: point.position }, "g");
  await checkShadows(stage, { casters: [block()], lamp: spot.position }, "b");

  const halfLit = async (): Promise<number> =>
    (await stage.visibility()).filter((share) => share > 0.1 && share < 0.9).length;
  const hard = await halfLit();
  stage.shadows.configure(point, { radius: 0.3 });
  const soft = await halfLit();
  check(hard < 20 && soft > 300, { hard, soft });
}

export async function movingMeshesCastThroughMapsAndBakedOnesDoNot(): Promise<void> {
  const stage = await floorStage();
  const sun = stage.addSun(SUN.clone().multiplyScalar(10), 0.5);
  sun.shadow.mapSize.setScalar(1024);
  // It is drawn elsewhere than it was baked, so the picture tells which of the two casts.
  const level = new THREE.Group().add(block(0, 1.8));
  stage.scene.add(level);
  await stage.shadows.add(level, await bake("block", block()));
  await checkShadows(stage, { casters: [block()] });
  check(sun.shadow.map === null, "a map with nothing to draw");

  const mover = Object.assign(block(2), { castShadow: true });
  stage.scene.add(mover);
  await checkShadows(stage, { casters: [block(), mover] });
  mover.visible = false;
  await checkShadows(stage, { casters: [block()] });
  mover.visible = true;
  stage.shadows.enabled = false;
  await checkShadows(stage, { casters: [block(0, 1.8), mover] });
  stage.shadows.enabled = true;

  stage.scene.remove(sun);
  const lamp = stage.addLamp({ x: 1, y: 4, z: 0.5 }, 12, 0);
  await checkShadows(stage, { casters: [block(), mover], lamp: lamp.position });
}

export async function aLevelHasItsDoorAndItsAnimatedNodeAsTheyWereBaked(): Promise<void> {
  const stage = await floorStage();
  stage.addSun(SUN.clone().multiplyScalar(10), 0.5).shadow.mapSize.setScalar(1024);
  const door = Object.assign(block(2), { name: "Door", userData: { shadow_volume: true } });
  door.scale.setScalar(0.8);
  const fan = Object.assign(block(0, 2), { name: "Fan" });
  const level = new THREE.Group().add(block(), door, fan);
  const track = new THREE.VectorKeyframeTrack("Fan.position", [0, 1], [0, 1.7, 2, 1, 1, 1]);
  stage.scene.add(level);
  await stage.shadows.add(level, await bake("level", level, [new THREE.AnimationClip("turn", 1, [track])]));
  await checkShadows(stage, { casters: level.children });
  check(stage.shadows.core?.counters.instances === 2, stage.shadows.core?.counters);
  door.position.z = -1.2;
  door.rotation.y = 0.7;
  fan.position.x = 1.5;
  await checkShadows(stage, { casters: level.children });
  level.remove(door);
  await checkShadows(stage, { casters: level.children });
}

export async function transparentSurfacesHaveShadowsOfTheirOwn(): Promise<void> {
  const [stage] = await sunnyStage();
  const pane = plate(0.5, { transparent: true, opacity: 0.98, depthWrite: false });
  stage.scene.add(pane);
  await checkShadows(stage, { casters: [block()], height: 0.5 });
  // A black pane only dims what lies behind it.
  stage.scene.add(plate(1, { transparent: true, opacity: 0.3, color: 0, metalness: 1 }));
  await checkShadows(stage, { casters: [block()], height: 0.5 });
  stage.scene.remove(pane);
  await checkShadows(stage, { casters: [block()] });
}

export async function aRoofDimsTheAmbientLightAndADebugViewIsDrawnOverIt(): Promise<void> {
  const stage = await floorStage();
  // Three gives some of what is occluded back, as light that bounces. On a dark floor that is little.
  stage.scene.add(new THREE.AmbientLight(0xffffff, 30), plate(0.001, { color: 0x303030 }));
  const caster = new THREE.Object3D();
  stage.scene.add(caster);
  await stage.shadows.add(caster, await bake("roof", plate(6, {}, 12)));
  const middle = 96 * 40 + 48;
  stage.shadows.extras = { sky: {} };
  // The form factor of a square whose side is twice its height is 0.554.
  const share = (await stage.visibility())[middle]!;
  check(Math.abs(share - 0.446) < 0.04, share);
  stage.shadows.extras = { sky: { reachMetres: 1 } };
  check((await stage.visibility())[middle]! > 0.99, "a roof that is out of reach");

  stage.shadows.extras = { debugView: "out-of-steps" };
  const colour = (await stage.picture())[middle]!;
  check(colour.getHexString() === "f0f0f0", colour.getHexString());
  stage.shadows.extras = {};
}

export async function everyKindOfDepthWorksAndSoDoesResizing(): Promise<void> {
  for (const settings of [{}, { reversedDepthBuffer: true }, { logarithmicDepthBuffer: true }]) {
    const [stage] = await sunnyStage(settings);
    for (const [width, height] of [
      [96, 80],
      [131, 67],
    ] as const) {
      stage.target.setSize(width, height);
      lookFromTheSide(stage);
      await checkShadows(stage, { casters: [block()] });
    }
  }
}

export async function withAntialiasingALitEdgeOverAShadowHasNoHalo(): Promise<void> {
  const [stage] = await sunnyStage();
  stage.target.samples = 4;
  lookFromTheSide(stage);
  await checkShadows(stage, { casters: [block()] });
  // A black floor adds nothing, so every pixel must be as it is with no shadows.
  stage.scene.add(plate(0.01, { color: 0, metalness: 1 }));
  stage.scene.add(plate(0.7, {}, 0.25).translateX(-0.2).translateZ(0.7));
  const shadowed = await stage.picture();
  const unshadowed = (await stage.unshadowed()).map((colour) => colour.g);
  const brightest = Math.max(...unshadowed);
  const onEdge = unshadowed.filter((light) => light > 0.1 * brightest && light < 0.9 * brightest).length;
  const darkened = unshadowed.filter((light, pixel) => light - shadowed[pixel]!.g > 0.1 * brightest).length;
  check(onEdge > 20 && darkened <= 1, { onEdge, darkened });
}

export async function aLostDeviceIsReportedOnce(): Promise<void> {
  const [stage] = await sunnyStage();
  stage.shadows.device!.destroy();
  await stage.shadows.device!.lost;
  await stage.settle();
  check(stage.errors.length === 1 && stage.errors[0]!.includes("device was lost"), stage.errors);
}

export async function withoutWebgpuItSaysSoOnceAndThreeCasts(): Promise<void> {
  navigator.gpu.requestAdapter = () => Promise.resolve(null);
  const stage = await floorStage({ forceWebGL: true });
  stage.addSun(SUN.clone().multiplyScalar(10), 0.5).shadow.mapSize.setScalar(1024);
  const level = block();
  stage.scene.add(level);
  await stage.shadows.add(level, await bake("block", block()));
  const shares = await stage.visibility();
  check(shares.filter((share) => share < 0.1).length > 200 && shares.filter((share) => share > 0.9).length > 6000, 0);
  check(stage.errors.length === 1 && stage.errors[0]!.includes("needs WebGPU"), stage.errors);
}
