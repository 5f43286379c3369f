"""A small invented shop's files."""

TEAS = ["assam", "bancha", "ceylon", "darjeeling", "earl-grey", "fujian"]
PRODUCTS = b"""\
Handle,Title,Vendor,Type,Option1 Name,Option1 Value,Variant SKU,Variant Price,Image Src,Status
sencha,Sencha,Uji,Tea,Size,50 g,SEN-50,8.50,/media/sencha.png,active
sencha,,,,,100 g,SEN-100,15.00,,
oolong,<b>Oolong,Wuyi,Tea,Title,Default Title,OOL,9.00,,active
teapot,Teapot,Kiln,Pots,Title,Default Title,POT,24.00,,active
kettle,Kettle,Kiln,Pots,Title,Default Title,KET,40.00,,draft
"""
ORDERS = b"""\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem price,Lineitem name,Lineitem sku
#1001,ann@example.com,paid,2025-03-01 09:30:00 -0500,2,8.50,Sencha - 50 g,SEN-50
#1001,,,,1,24.00,Teapot,POT
#1002,bo@example.com,paid,2025-03-02 09:30:00 -0500,1,15.00,Sencha - 100 g,SEN-100
#1002,,,,1,9.00,<b>Oolong,OOL
#1003,cy@example.com,paid,2025-03-03 09:30:00 -0500,1,9.00,<b>Oolong,OOL
#1003,,,,1,24.00,Teapot,POT
#1004,di@example.com,refunded,2025-03-04 09:30:00 -0500,1,24.00,Teapot,POT
#1005,,paid,2025-03-05 09:30:00 -0500,1,9.00,<b>Oolong,OOL
"""


def catalogue(count):
    return "item,title\n" + "".join(f"{tea},{tea.title()}\n" for tea in TEAS[:count])
