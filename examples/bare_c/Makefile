CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m0 -mthumb -std=c99 -Os -Wall -Wextra -ffreestanding -ffunction-sections -fdata-sections
LDFLAGS = -nostdlib -T board.ld -Wl,--gc-sections

.PHONY: run
run: out/firmware.elf
	qemu-system-arm -M microbit -display none -monitor none -serial none -semihosting -kernel $<

out/firmware.elf: main.c board.c out/pump.c board.h board.ld
	$(CC) $(CFLAGS) -Iout $(LDFLAGS) $(filter %.c,$^) -o $@

out/pump.c: out/pump.json
	rulebit compile $< -o out --name pump

out/pump.json: ../pump.csv
	rulebit train $< --flash 512 -o $@
